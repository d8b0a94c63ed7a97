/** The daemon's way into files that a live run can replace with anything. */
import { closeSync, constants, fstatSync, ftruncateSync, openSync, readlinkSync, readSync, writeSync } from 'node:fs';

/** On macOS, this refuses a link in any part of the path. */
const O_NOFOLLOW_ANY = 0x2000_0000;
const isLinux = process.platform === 'linux';

/** Does nothing unless a regular file with one name lies at exactly this real path. */
function withFile<Result>(
  path: string,
  access: number,
  use: (file: number, size: number) => Result,
): Result | undefined {
  let file: number;
  try {
    file = openSync(path, access | constants.O_NONBLOCK | (isLinux ? constants.O_NOFOLLOW : O_NOFOLLOW_ANY));
  } catch {
    return undefined;
  }
  try {
    const stats = fstatSync(file);
    const isThere = !isLinux || readlinkSync(`/proc/self/fd/${file}`) === path;
    return isThere && stats.isFile() && stats.nlink === 1 ? use(file, stats.size) : undefined;
  } finally {
    closeSync(file);
  }
}

/** The text from `offset` on. Empty if there is no such file, or that is larger than `maxBytes`. */
export const readSaved = (path: string, maxBytes: number, offset = 0): string =>
  withFile(path, constants.O_RDONLY, (file, size) => {
    const bytes = Buffer.alloc(size - offset > maxBytes ? 0 : Math.max(0, size - offset));
    return new TextDecoder().decode(bytes.subarray(0, readSync(file, bytes, { position: offset })));
  }) ?? '';

/** Writes JSON over a file's own. The padding keeps it valid for a reader who comes before the file is cut. */
export const overwriteSaved = (path: string, json: string, maxBytes: number): boolean =>
  withFile(path, constants.O_RDWR, (file, size) => {
    writeSync(file, json.padEnd(Math.min(size, maxBytes)), 0);
    ftruncateSync(file, Buffer.byteLength(json));
    return true;
  }) ?? false;
