import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { record } from '@retinue/harnesses';
import type { Sandbox } from '../sandbox/sandbox.js';
import { isWithin } from '../system/paths.js';

const MAX_BYTES = 1024 * 1024;

export type Settings = Record<string, unknown>;

/** One account's settings for its package managers: the files in its home, the machine's files, and its variables. */
export class SettingsFiles {
  /** Each names a file that could not be used, and never quotes it. */
  readonly problems = new Set<string>();
  /** The names of the variables that were asked for. */
  readonly consulted = new Set<string>();
  /** How many files in the home were read. */
  ownFiles = 0;

  constructor(
    readonly home: string,
    private readonly env: NodeJS.ProcessEnv,
    private readonly mayRead: (path: string) => boolean = () => true,
  ) {}

  /** The user that `--run-as` names writes its own files, so these can draw on neither root's variables nor root's files. */
  static of(sandbox: Sandbox, home: string): SettingsFiles {
    return sandbox.user.isOther && home !== homedir()
      ? new SettingsFiles(home, {}, (path) => sandbox.mayRead(path))
      : new SettingsFiles(home, process.env);
  }

  variable(name: string): string | undefined {
    this.consulted.add(name);
    return (name === 'HOME' ? this.home : this.env[name]) || undefined;
  }

  /** The variables that match, each under what the pattern's first group took of its name. */
  variables(pattern: RegExp): [key: string, value: string][] {
    return Object.keys(this.env).flatMap((name) => {
      const key = pattern.exec(name)?.[1];
      const value = key && this.variable(name);
      return value ? [[key, value]] : [];
    });
  }

  inHome(name: string): string {
    return join(this.home, name);
  }

  inConfig(name: string): string {
    return join(this.variable('XDG_CONFIG_HOME') ?? this.inHome('.config'), name);
  }

  /** A file that is missing, or is closed to this account, is empty. */
  text(given: string | undefined): string {
    const path = given?.replace(/^~(?=\/)/, this.home);
    if (!path || !isAbsolute(path)) return '';
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats?.isFile() || !this.mayRead(path)) return '';
      if (stats.size > MAX_BYTES) return this.refuse(path, 'is larger than 1 MiB');
      if (isWithin(path, this.home)) this.ownFiles += 1;
      const text = new TextDecoder().decode(readFileSync(path));
      return text.includes('\0') ? this.refuse(path, 'is not UTF-8 text') : text.replaceAll(/\r\n?/g, '\n');
    } catch {
      return '';
    }
  }

  parse(path: string | undefined, parser: (text: string) => unknown): Settings {
    const text = this.text(path);
    try {
      return text.trim() ? record(parser(text)) : {};
    } catch {
      this.refuse(path!, 'cannot be parsed');
      return {};
    }
  }

  /** Fills in `${NAME}`, and the forms with a default. An unset variable with none makes the whole value unusable. */
  filled(value: string): string {
    let isWhole = true;
    const text = value.replaceAll(
      /\$\{(?:env\.)?(\w+)(?:(\?)|:?-([^}]*))?\}/g,
      (_, name: string, optional?: string, fallback?: string) => {
        const found = this.variable(name) ?? fallback ?? (optional && '');
        isWhole &&= found !== undefined;
        return found ?? '';
      },
    );
    return isWhole ? text : '';
  }

  private refuse(path: string, why: string): '' {
    this.problems.add(`${path} on the runtime's machine ${why}, so the package mirrors that it names are not used.`);
    return '';
  }
}
