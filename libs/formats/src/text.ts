import type { Json } from '@retinue/contracts';
import { RetinueError } from '@retinue/contracts/errors';

export const MIB = 1024 * 1024;
const MAX_DEPTH = 32;

export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length;

/** A name or path from a user's file, made safe to print. */
export const quoted = (name: string): string =>
  JSON.stringify(name.length > 120 ? `${name.slice(0, 120)}…` : name).replaceAll(/\p{Cc}/gu, '?');

/** What neither Postgres nor a process's arguments and environment can hold. */
const UNSTORABLE = /[\0\p{Surrogate}]/u;

/** A file's text without its byte-order mark, once it is known to be small enough and storable. */
export function checkedText(text: string, maxBytes: number, field: string): string {
  if (Buffer.byteLength(text) > maxBytes) throw RetinueError.invalid(field, `must be at most ${maxBytes / MIB} MiB`);
  const at = text.search(UNSTORABLE);
  if (at >= 0)
    throw RetinueError.invalid(field, `must be UTF-8 text, but line ${lineAt(text, at)} has a NUL or broken character`);
  return text.replace(/^\uFEFF+/, '');
}

/** Bytes that were not UTF-8 arrive as U+FFFD, and a credential that holds one is a wrong credential. */
export function assertDecoded(text: string, field: string): void {
  if (text.includes('\uFFFD')) throw RetinueError.invalid(field, 'has a damaged character: save the file as UTF-8');
}

/** Copies what a parser returned into plain JSON. Escapes can spell a NUL, and YAML aliases a cycle. */
export function storableJson(value: unknown, field: string, depth = 0): Json {
  if (depth > MAX_DEPTH) throw RetinueError.invalid(field, `must nest at most ${MAX_DEPTH} levels deep`);
  if (typeof value === 'string' && UNSTORABLE.test(value))
    throw RetinueError.invalid(field, 'must not hold a NUL or broken character');
  if (value instanceof Date) return value.toISOString();
  if (typeof value !== 'object' || value === null) return (value ?? null) as Json;
  const copy = (item: unknown): Json => storableJson(item, field, depth + 1);
  if (Array.isArray(value)) return value.map(copy);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [copy(key), copy(item)]));
}
