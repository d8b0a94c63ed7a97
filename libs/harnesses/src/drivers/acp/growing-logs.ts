import { constants } from 'node:fs';
import { open, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { documentIn, record, type Loose } from '../../loose-json.js';

/** Reads what a tool appends to its own files of JSON lines, so a long session costs no more than a short one. */
export class GrowingLogs {
  private readonly offsets = new Map<string, number>();

  /** @param names Matches the paths of the files, from `root`. */
  private constructor(
    private readonly root: string,
    private readonly names: RegExp,
  ) {}

  /** Skips all that is there already. */
  static async fromNow(root: string, names: RegExp): Promise<GrowingLogs> {
    const logs = new GrowingLogs(root, names);
    for (const { path, size } of await logs.files()) logs.offsets.set(path, size);
    return logs;
  }

  /** The whole lines that are new since the last call, and match. */
  async *added(wanted: RegExp): AsyncGenerator<Loose> {
    for (const { path, size } of await this.files()) {
      let offset = this.offsets.get(path) ?? 0;
      if (offset < size) {
        // The tool can put anything there, such as a pipe that never ends.
        const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
        const input = file.createReadStream({ start: offset, end: size - 1 });
        for await (const line of createInterface({ input })) {
          const next = offset + Buffer.byteLength(line) + 1;
          if (next > size) continue;
          offset = next;
          if (wanted.test(line)) yield record(documentIn(line));
        }
      }
      this.offsets.set(path, Math.min(offset, size));
    }
  }

  private async files(): Promise<{ path: string; size: number }[]> {
    const entries = await readdir(this.root, { recursive: true, withFileTypes: true }).catch(() => []);
    const paths = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
    return Promise.all(
      paths
        .filter((path) => this.names.test(path.slice(this.root.length + 1)))
        .map(async (path) => ({ path, size: (await stat(path)).size })),
    );
  }
}
