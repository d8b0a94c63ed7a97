import { readFileSync, statSync } from 'node:fs';
import { basename, extname, join, resolve } from 'node:path';
import { expandPath, record, type Loose, type MachineFiles, type ToolDescriptor } from '@retinue/harnesses';
import { parse as parseEnvFile } from 'dotenv';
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

export const isEnvFile = (path: string): boolean => basename(path) === '.env';

/** A tool's own file that cannot be used. The message names it, and never quotes it. */
export class BrokenConfig extends Error {}

export function parseConfig(path: string, text: string): Loose {
  // A `.env` file would pass for empty, with its keys still in it.
  if (text.includes('\0')) throw new BrokenConfig(`${path} is not UTF-8. Save it as that.`);
  try {
    if (!text.trim()) return {};
    return isEnvFile(path) ? parseEnvFile(text) : record(formatOf(path).parse(text));
  } catch {
    throw new BrokenConfig(`${path} cannot be parsed. Mend it, or move it away.`);
  }
}

export interface Installed {
  descriptor: ToolDescriptor;
  env: Record<string, string>;
}

export function homeOf({ home }: ToolDescriptor, env: Record<string, string>): string {
  const moved = home.variable && env[home.variable];
  return moved && !home.variableNamesParent ? resolve(moved) : join(moved || env.HOME!, home.path);
}

export const isVariable = (path: string): boolean => /^\$\w+$/.test(path);

/** The absolute form of a path in a descriptor. One that stands for a variable stays as it is. */
export const pathOf = ({ descriptor, env }: Installed, path: string): string =>
  isVariable(path) ? path : resolve(homeOf(descriptor, env), expandPath(path, env));

/** What is read here is copied to where a tool sees it, so a link must not lead to what the tool is kept from. */
export function readAsTool(sandbox: Sandbox, path: string): Buffer {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return Buffer.alloc(0);
  if (!stats.isFile() || stats.size > MAX_FILE_BYTES || !sandbox.mayRead(path))
    throw new BrokenConfig(`${path} is not a file that the tool may read, of at most 64 MiB.`);
  return readFileSync(path);
}

export function machineFiles(tool: Installed, sandbox: Sandbox): MachineFiles {
  const { descriptor, env } = tool;
  const text = (path: string): string =>
    isVariable(path) ? (env[path.slice(1)] ?? '') : new TextDecoder().decode(readAsTool(sandbox, pathOf(tool, path)));
  return { env, home: homeOf(descriptor, env), text, config: (path) => parseConfig(pathOf(tool, path), text(path)) };
}
