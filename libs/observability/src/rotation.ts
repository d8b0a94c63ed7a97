/**
 * A log is `x.log` and, from newer to older, `x.log.1` to `x.log.3`. The libraries for this write in the background, and
 * lose the last lines of a process that exits or crashes, which are the ones that matter.
 */
import { closeSync, existsSync, fstatSync, openSync, renameSync, statSync, writeSync } from 'node:fs';
import { copyFile, truncate } from 'node:fs/promises';

const OLDER_FILES = 3;

/** Returns the name that is now free. */
function shiftOlder(path: string): string {
  for (let age = OLDER_FILES - 1; age > 0; age -= 1)
    if (existsSync(`${path}.${age}`)) renameSync(`${path}.${age}`, `${path}.${age + 1}`);
  return `${path}.1`;
}

export class RotatingFile {
  private descriptor?: number;

  constructor(
    private readonly path: string,
    private readonly maxBytes: number,
  ) {}

  write(line: string): void {
    try {
      const { size, nlink } = fstatSync(this.open());
      const isFull = size > 0 && size + Buffer.byteLength(line) > this.maxBytes;
      if (isFull || nlink === 0) {
        closeSync(this.open());
        this.descriptor = undefined;
        if (nlink > 0) renameSync(this.path, shiftOlder(this.path));
      }
      writeSync(this.open(), line);
    } catch {
      // A full disk costs the line. There is nowhere to report that, and it must not stop the work.
    }
  }

  private open(): number {
    return (this.descriptor ??= openSync(this.path, 'a', 0o600));
  }
}

/** For a log that another process holds open and appends to. What it writes during the copy may be lost. */
export async function rotateInPlace(path: string, maxBytes: number): Promise<void> {
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) <= maxBytes) return;
  await copyFile(path, shiftOlder(path));
  await truncate(path);
}
