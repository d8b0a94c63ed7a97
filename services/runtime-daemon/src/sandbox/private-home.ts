import { chmodSync, mkdirSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { directoriesBetween, lstatIfThere } from '../system/paths.js';
import { handOver, type ToolUser } from '../system/tool-user.js';

/**
 * The directory that a conversation's runs have for a home. They can leave anything in it, so every change here replaces
 * what is in its way and follows no link. That is safe only while none of the conversation's processes is alive.
 */
export class PrivateHome {
  constructor(
    readonly path: string,
    private readonly user: ToolUser,
  ) {}

  /** Each method takes a path within the home, and returns where that lies on the machine. */
  directory(name: string): string {
    const path = join(this.path, name);
    for (const step of [this.path, ...directoriesBetween(this.path, path), path]) {
      const stats = lstatIfThere(step);
      if (stats?.isDirectory()) {
        if ((stats.mode & 0o700) !== 0o700) chmodSync(step, 0o700);
        continue;
      }
      if (stats) rmSync(step);
      mkdirSync(step, { mode: 0o700 });
      handOver(this.user, step);
    }
    return path;
  }

  write(name: string, content: string | Uint8Array, mode = 0o600): string {
    const path = this.clear(name);
    writeFileSync(path, content, { mode, flag: 'wx' });
    handOver(this.user, path);
    return path;
  }

  link(name: string, target: string): string {
    const path = join(this.directory(join(name, '..')), name.split('/').at(-1)!);
    if (lstatIfThere(path)?.isSymbolicLink() && readlinkSync(path) === target) return path;
    symlinkSync(target, this.clear(name));
    handOver(this.user, path);
    return path;
  }

  /** Leaves nothing there, in a directory that exists. */
  clear(name: string): string {
    this.directory(join(name, '..'));
    const path = join(this.path, name);
    rmSync(path, { recursive: true, force: true });
    return path;
  }
}
