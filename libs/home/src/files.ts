import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

export function privateDirectory(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

/** UTF-8, without the byte order mark that some editors add. */
export const readText = (file: string | number): string => new TextDecoder().decode(readFileSync(file));

export function readJsonFile<T>(path: string): T | undefined {
  if (!existsSync(path)) return undefined;
  const text = readText(path);
  try {
    return JSON.parse(text) as T;
  } catch {
    // The parser's own message quotes the file, which holds credentials.
    throw new Error(`${path} is not valid JSON. Mend it, or move it away.`);
  }
}

/** Readable by its owner alone, and never seen half written. */
export function writePrivateFile(path: string, content: string): void {
  privateDirectory(dirname(path));
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, content, { mode: 0o600, flush: true });
  renameSync(draft, path);
}

export const writeJsonFile = (path: string, value: unknown): void =>
  writePrivateFile(path, `${JSON.stringify(value, null, 2)}\n`);
