import { readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, extname, join, resolve } from 'node:path';
import { record, type MachineFiles, type ToolDescriptor } from '@retinue/harnesses';
import JSON5 from 'json5';
import * as TOML from 'smol-toml';
import * as YAML from 'yaml';
import type { Sandbox } from '../sandbox/sandbox.js';

const MAX_FILE_BYTES = 64 * 1024 * 1024;

interface Format {
  parse: (text: string) => unknown;
  stringify: (value: object) => string;
}

/** Most are plain JSON, some of them large, and the lenient parser is far slower. */
function parseLenientJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return JSON5.parse(text);
  }
}

const FORMATS: Record<string, Format> = { '.toml': TOML, '.yaml': YAML, '.yml': YAML };

export const formatOf = (path: string): Format =>
  FORMATS[extname(path)] ?? { parse: parseLenientJson, stringify: JSON.stringify };

/** A tool's own file that cannot be used. The message names it, and never quotes it. */
export class BrokenConfig extends Error {}

export function homeOf({ home }: ToolDescriptor, env: Record<string, string>): string {
  const moved = home.variable && env[home.variable];
  return moved && !home.variableNamesParent ? resolve(moved) : join(moved || env.HOME!, home.path);
}

/** What is read here is copied to where a tool sees it, so a link must not lead to what the tool is kept from. */
function readAsTool(sandbox: Sandbox, path: string, alsoVisible: string | undefined): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return '';
  const isOwn = alsoVisible !== undefined && dirname(realpathSync(path)) === alsoVisible;
  if (!stats.isFile() || stats.size > MAX_FILE_BYTES || !(isOwn || sandbox.mayRead(path)))
    throw new BrokenConfig(`${path} is not a file that the tool may read, of at most 64 MiB.`);
  return new TextDecoder().decode(readFileSync(path));
}

/** @param ownHome The conversation's own directory for the tool, which may be read too. */
export function machineFiles(
  { descriptor, env }: { descriptor: ToolDescriptor; env: Record<string, string> },
  sandbox: Sandbox,
  ownHome?: string,
): MachineFiles {
  const home = homeOf(descriptor, env);
  const text = (path: string): string => readAsTool(sandbox, resolve(home, path), ownHome);
  const config = (path: string) => {
    const source = text(path);
    try {
      return source.trim() ? record(formatOf(path).parse(source)) : {};
    } catch {
      throw new BrokenConfig(`${resolve(home, path)} cannot be parsed. Mend it, or move it away.`);
    }
  };
  return { env, home, text, config };
}
