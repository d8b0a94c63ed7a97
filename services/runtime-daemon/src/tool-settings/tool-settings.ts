import { statSync } from 'node:fs';
import { basename } from 'node:path';
import type { Field, Loose, MachineFiles, SignIn } from '@retinue/harnesses';
import * as YAML from 'yaml';
import type { Sandbox } from '../sandbox/sandbox.js';
import { declaredEntries, entryAt, signInsOf, type Entry } from './entries.js';
import {
  BrokenConfig,
  formatOf,
  homeOf,
  isEnvFile,
  isVariable,
  machineFiles,
  parseConfig,
  pathOf,
  type Installed,
} from './machine-files.js';

export const isSettingsFile = (path: string): boolean => isEnvFile(path) || /\.(json[c5]?|toml|ya?ml)$/.test(path);

/** One such file can have many megabytes, of which little is kept. */
const trimmedFiles = new Map<string, { stamp: string; text: string }>();

/** The text with one value changed. YAML and `.env` files keep the rest as written, since tools read those differently. */
function edited(file: string, text: string, path: Field['path'], value: string | undefined): string {
  if (isEnvFile(file)) {
    const assignment = new RegExp(`^([ \\t]*(?:export[ \\t]+)?${path[0]})[ \\t]*[=:].*$`, 'gm');
    return text.replaceAll(assignment, (_, name: string) => `${name}=${value ?? ''}`);
  }
  if (/\.ya?ml$/.test(file)) {
    const document = YAML.parseDocument(text);
    if (value === undefined) document.deleteIn(path);
    else document.setIn(path, value);
    return document.toString();
  }
  const config = parseConfig(file, text);
  const holder = path.slice(0, -1).reduce<Loose>((node, key) => (node[key] ??= {}) as Loose, config);
  if (value === undefined) delete holder[path.at(-1)!];
  else holder[path.at(-1)!] = value;
  return formatOf(file).stringify(config);
}

/** A tool's variables and settings as one run is to see them. They start as the machine's, and change only in memory. */
export class ToolSettings implements MachineFiles {
  readonly env: Record<string, string>;
  readonly home: string;
  /** The home that is in use, which the usual one may name. */
  readonly source: string;
  readonly entries: Entry[];
  readonly signIns: Map<string, SignIn[]>;
  /** Why some files cannot be shown, by their paths. */
  readonly problems = new Map<string, string>();
  /** The same files, with a broken one as empty. */
  readonly lenient: MachineFiles;
  private readonly real: MachineFiles;
  private readonly texts = new Map<string, string>();
  private readonly parsed = new Map<string, Loose>();
  private readonly replacements = new Map<string, string>();

  /** @param isTrimmed The run is kept from the owner's other work. */
  constructor(
    readonly tool: Installed,
    sandbox: Sandbox,
    private readonly isTrimmed = true,
  ) {
    const { home } = tool.descriptor;
    this.env = { ...tool.env };
    this.home = homeOf(tool.descriptor, tool.env);
    this.real = machineFiles({ ...tool, env: this.env }, sandbox);
    this.lenient = {
      env: this.env,
      home: this.home,
      text: (path) => this.unlessBroken(path, this.text) ?? '',
      config: (path) => this.unlessBroken(path, this.config) ?? {},
    };
    this.source = home.mirror?.source?.(this.lenient) ?? this.home;
    this.signIns = signInsOf(home, this.source, this.env);
    this.entries = declaredEntries(home, this.source, this.lenient).filter(({ path }) => !this.signIns.has(path));
  }

  readonly text = (path: string): string => {
    const file = pathOf(this.tool, path);
    if (isVariable(file)) return this.real.text(file);
    if (!this.texts.has(file)) this.start(file, this.read(file));
    return this.texts.get(file)!;
  };

  /** Callers share the result, and do not change it. */
  readonly config = (path: string): Loose => {
    const file = pathOf(this.tool, path);
    if (!this.parsed.has(file)) this.parsed.set(file, parseConfig(file, this.text(file)));
    return this.parsed.get(file)!;
  };

  /** Each file of settings that the run sees and that can be parsed, with its path. */
  documents(): [path: string, config: Loose][] {
    return this.entries
      .filter(({ path, isDirectory }) => !isDirectory && isSettingsFile(path))
      .map(({ path }) => [path, this.lenient.config(path)]);
  }

  /** Takes a file's text from elsewhere than the disk. */
  start(file: string, text: string): void {
    this.texts.set(file, this.replaced(text));
    this.parsed.delete(file);
  }

  /** A file that the machine lacks is made for the run. An undefined value removes the field. */
  set({ file: name, path }: Field, value: string | undefined): void {
    const file = pathOf(this.tool, name);
    let text: string;
    try {
      text = edited(file, this.text(file), path, value);
    } catch (error) {
      if (error instanceof BrokenConfig) throw error;
      throw new BrokenConfig(`${file} has something else where ${path.join('.')} belongs. Mend it, or move it away.`);
    }
    this.parsed.delete(file);
    if (isVariable(file)) return void (this.env[file.slice(1)] = text);
    this.texts.set(file, text);
    if (!entryAt(file) && !this.entries.some((entry) => entry.path === file))
      this.entries.push({ path: file, isDirectory: false });
  }

  /** Wherever else a value stands, in a variable or a file, the run finds the other. */
  replaceEverywhere(value: string, other: string): void {
    this.replacements.set(value, other);
    for (const [name, text] of Object.entries(this.env)) this.env[name] = this.replaced(text);
    for (const [file, text] of this.texts) this.texts.set(file, this.replaced(text));
    this.parsed.clear();
  }

  replaced(text: string): string {
    return [...this.replacements].reduce((rest, [value, other]) => rest.replaceAll(value, other), text);
  }

  private read(file: string): string {
    const trim = this.isTrimmed ? this.tool.descriptor.home.trim?.[basename(file)] : undefined;
    const stats = trim && statSync(file, { throwIfNoEntry: false, bigint: true });
    if (!stats) return this.real.text(file);
    const stamp = `${stats.ino} ${stats.ctimeNs} ${stats.size}`;
    if (trimmedFiles.get(file)?.stamp !== stamp)
      trimmedFiles.set(file, { stamp, text: formatOf(file).stringify(trim(this.real.config(file))) });
    return trimmedFiles.get(file)!.text;
  }

  private unlessBroken<Value>(path: string, read: (path: string) => Value): Value | undefined {
    try {
      return read(path);
    } catch (error) {
      const file = pathOf(this.tool, path);
      const { code, message } = error as NodeJS.ErrnoException;
      if (!(error instanceof BrokenConfig) && !code) throw error;
      this.problems.set(file, code ? `${file} cannot be read (${code}).` : message);
      return undefined;
    }
  }
}

export interface Leaf {
  path: string[];
  value: string;
}

/** Each string in a document, with the keys that lead to it. */
export function stringsIn(node: unknown, path: string[] = []): Leaf[] {
  if (typeof node === 'string') return [{ path, value: node }];
  if (typeof node !== 'object' || node === null || path.length > 32) return [];
  return Object.entries(node).flatMap(([key, child]) => stringsIn(child, [...path, key]));
}

/** Whether a value is part of an MCP server, under any tool's name for those. */
export const isInServers = (path: string[]): boolean => path.some((key) => /^mcp(_?servers|oauth)?$/i.test(key));
