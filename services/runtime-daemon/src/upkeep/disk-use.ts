import { settlesWithin } from '@retinue/flow';
import type { DiskInUse } from '@retinue/home';
import { cachesOf } from '../packages/caches.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { bytesOf } from '../system/trees.js';
import { ownDirectories } from './own-directories.js';

const PATIENCE_MS = 3_000;
const TREES_AT_ONCE = 200;

/** How much disk the daemon's directories take. They are measured when someone asks, and again only after a run. */
export class DiskUse {
  private known = new Map<string, { lastRunAt: number; bytes: number }>();
  private measuring?: Promise<DiskInUse>;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly cacheDirectory: string,
    private readonly isActive: (conversationId: string) => boolean,
  ) {}

  /** Gives nothing if it takes long. It then goes on, so that the next caller need not wait. */
  async read(): Promise<DiskInUse | undefined> {
    const measuring = (this.measuring ??= this.measure().finally(() => (this.measuring = undefined)));
    return (await settlesWithin(measuring, PATIENCE_MS)) ? measuring : undefined;
  }

  private async measure(): Promise<DiskInUse> {
    const directories = await ownDirectories(this.sandbox);
    const paths = new Set(directories.map(({ path }) => path));
    this.known = new Map([...this.known].filter(([path]) => paths.has(path)));
    const changed = directories
      .filter(({ path, lastRunAt }) => this.known.get(path)?.lastRunAt !== lastRunAt)
      .map((directory) =>
        this.isActive(directory.conversationId) ? { ...directory, lastRunAt: Number.NaN } : directory,
      );
    while (changed.length > 0) {
      const some = changed.splice(0, TREES_AT_ONCE);
      const sizes = await bytesOf(some.map(({ path }) => path));
      for (const { path, lastRunAt } of some) this.known.set(path, { lastRunAt, bytes: sizes.get(path) ?? 0 });
    }
    const packages = cachesOf(this.sandbox);
    const cached = await bytesOf([this.cacheDirectory, packages]);
    return {
      directories: directories.length,
      directories_mb: Math.ceil([...this.known.values()].reduce((sum, { bytes }) => sum + bytes, 0) / 2 ** 20),
      repository_cache_mb: Math.ceil((cached.get(this.cacheDirectory) ?? 0) / 2 ** 20),
      package_caches_mb: Math.ceil((cached.get(packages) ?? 0) / 2 ** 20),
    };
  }
}
