import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Launching } from '../descriptor.js';
import { documentIn, record, type Loose } from '../loose-json.js';

/** Reads what a tool appends to its own files of JSON lines, so a long session costs no more than a short one. */
export class GrowingLogs {
  private readonly offsets = new Map<string, number>();

  /** @param names Matches the paths of the files, from `root`. */
  private constructor(
    private readonly run: Launching,
    private readonly root: string,
    private readonly names: RegExp,
  ) {}

  /** Skips all that is there already. */
  static async fromNow(run: Launching, root: string, names: RegExp): Promise<GrowingLogs> {
    const logs = new GrowingLogs(run, root, names);
    for (const path of await logs.list()) logs.offsets.set(path, (await stat(path)).size);
    return logs;
  }

  /** Reads this file too, though it may not exist yet. */
  expect(path: string): void {
    if (!this.offsets.has(path)) this.offsets.set(path, 0);
  }

  /** The whole lines that match and are new since the last call, in any file. */
  async added(wanted: RegExp): Promise<Loose[]> {
    for (const path of await this.list()) this.expect(path);
    return this.addedToKnown(wanted);
  }

  /** The same for the files that are known so far. It does not wait, so the lines keep their place among the tool's events. */
  addedToKnown(wanted: RegExp): Loose[] {
    return [...this.offsets].flatMap(([path, offset]) => {
      const text = this.run.readSaved(path, offset);
      const whole = text.slice(0, text.lastIndexOf('\n') + 1);
      this.offsets.set(path, offset + Buffer.byteLength(whole));
      return whole.split('\n').flatMap((line) => (wanted.test(line) ? [record(documentIn(line))] : []));
    });
  }

  private async list(): Promise<string[]> {
    const entries = await readdir(this.root, { recursive: true, withFileTypes: true }).catch(() => []);
    return entries
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => join(parentPath, name))
      .filter((path) => this.names.test(path.slice(this.root.length + 1)));
  }
}
