import * as fs from 'node:fs';
import { copyFile, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { privateDirectory } from '@retinue/home';
import { entriesOf } from '../system/paths.js';
import { handOver } from '../system/tool-user.js';
import { removeTree } from '../system/trees.js';
import type { Sandbox } from './sandbox.js';
import { scratchOf } from './scratch.js';

/** A file with an `mtimeMs` is the daemon's only while it still has that. */
interface Placed {
  path: string;
  kind: 'file' | 'directory' | 'link';
  mtimeMs?: number;
}

const lstat = (path: string) => fs.lstatSync(path, { throwIfNoEntry: false });

/** A tool may have swapped a directory for a link since, and what lies behind that is not the daemon's to touch. */
const isStillThere = (path: string): boolean => PlacedFiles.canHold(dirname(path));

/**
 * What the daemon puts on disk for one process. Each thing is noted before it is made, so that exactly those are
 * removed afterwards, by a later daemon if this one is killed. The note's existence records the process too.
 */
export class PlacedFiles {
  private readonly manifest: string;

  private constructor(
    private readonly sandbox: Sandbox,
    readonly processId: string,
    private readonly placed: Placed[],
  ) {
    this.manifest = join(sandbox.manifests, basename(processId));
  }

  static begin(sandbox: Sandbox, processId: string): PlacedFiles {
    const files = new PlacedFiles(sandbox, processId, []);
    privateDirectory(sandbox.manifests);
    fs.writeFileSync(files.manifest, '');
    return files;
  }

  /** Those of an earlier daemon's processes. A last line that it did not finish named nothing that it made. */
  static leftBehind(sandbox: Sandbox): PlacedFiles[] {
    return entriesOf(sandbox.manifests).map((id) => {
      const lines = fs.readFileSync(join(sandbox.manifests, id), 'utf8').split('\n').slice(0, -1);
      return new PlacedFiles(
        sandbox,
        id,
        lines.map((line) => JSON.parse(line) as Placed),
      );
    });
  }

  /** Whether files can go there: no part of the way is a link or a file, as one in a repository could lead anywhere. */
  static canHold(directory: string): boolean {
    const stats = PlacedFiles.canHoldParent(directory) ? lstat(directory) : null;
    return stats === undefined || stats?.isDirectory() === true;
  }

  private static canHoldParent(path: string): boolean {
    return dirname(path) === path || PlacedFiles.canHold(dirname(path));
  }

  write(path: string, content: string | Uint8Array, mode = 0o600): void {
    this.claim({ path, kind: 'file' });
    fs.writeFileSync(path, content, { mode, flag: 'wx' });
    handOver(this.sandbox.user, path);
  }

  async copy(source: string, path: string): Promise<void> {
    this.claim({ path, kind: 'file' });
    await copyFile(source, path, fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE);
    handOver(this.sandbox.user, path);
  }

  link(target: string, path: string): void {
    this.claim({ path, kind: 'link' });
    fs.symlinkSync(target, path);
    handOver(this.sandbox.user, path);
  }

  /** Leaves a placed file to the agent if it, or git, writes there later. Not for one that holds a secret. */
  spareIfChanged(path: string): void {
    this.note({ path, kind: 'file', mtimeMs: fs.lstatSync(path).mtimeMs });
  }

  has(path: string): boolean {
    return this.placed.some((placed) => placed.path === path);
  }

  /** A directory stays if the tool has put something of its own in it. */
  async remove(): Promise<void> {
    const scratch = scratchOf(this.sandbox, this.processId);
    try {
      const latest = new Map(this.placed.map((placed) => [placed.path, placed]));
      for (const placed of [...latest.values()].toReversed()) {
        const { path, kind } = placed;
        const stats = isStillThere(path) && lstat(path);
        if (!stats || stats.isDirectory() !== (kind === 'directory')) continue;
        if ('mtimeMs' in placed && placed.mtimeMs !== stats.mtimeMs) continue;
        if (kind !== 'directory') await rm(path);
        else if (entriesOf(path).length === 0) fs.rmdirSync(path);
      }
    } finally {
      // A tool may have left read-only folders in its `TMPDIR`.
      await rm(scratch, { recursive: true, force: true }).catch(() => removeTree(scratch));
    }
    await rm(this.manifest, { force: true });
  }

  private claim(placed: Placed): void {
    const { path } = placed;
    // No tool can write there, and each way of placing refuses a name that is taken.
    if (dirname(path) === scratchOf(this.sandbox, this.processId)) return;
    if (!PlacedFiles.canHold(dirname(path)) || lstat(path))
      throw new Error(`${path} is needed for this run, and something else is there. Nothing is overwritten.`);
    if (!fs.existsSync(dirname(path))) {
      this.claim({ path: dirname(path), kind: 'directory' });
      fs.mkdirSync(dirname(path), { mode: 0o700 });
      handOver(this.sandbox.user, dirname(path));
    }
    this.note(placed);
  }

  private note(placed: Placed): void {
    // The scratch directory goes as a whole.
    if (placed.path.startsWith(`${scratchOf(this.sandbox, this.processId)}/`)) return;
    fs.appendFileSync(this.manifest, `${JSON.stringify(placed)}\n`);
    this.placed.push(placed);
  }
}
