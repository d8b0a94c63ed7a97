import { Worker } from 'node:worker_threads';
import { programPath } from '@retinue/home';
import type { Layout } from '../provisions/layout.js';
import type { DaemonSettings } from '../settings.js';
import type { Breach, FromWatcher, Places, ToWatcher, Watch, WatcherSettings } from './watch.js';

const RESTART_MS = 1_000;

/** Holds a sandbox to the limits until the function that it returns is called. The caller ends it at a breach. */
export type StartWatch = (leader: number, onBreach: (breach: Breach) => void) => () => void;

function placesOf({ mounts }: Layout): Places {
  const directories = mounts.filter(({ isDirectory }) => isDirectory);
  const written = directories.flatMap(({ kind, source, place }) => (kind === 'writable' ? [{ source, place }] : []));
  // Whoever is given the whole machine shares its /dev/shm.
  const sharedMemory = written.some(({ source }) => source === '/') ? [] : ['/dev/shm'];
  return {
    onDisk: written.filter(({ source }) => source !== '/'),
    inMemory: [...sharedMemory, ...directories.flatMap(({ kind, place }) => (kind === 'temporary' ? [place] : []))],
  };
}

/** The limits on every sandbox of this daemon. Sampling has a thread of its own, as a read of `/proc` can block. */
export class Limits {
  private readonly watches = new Map<number, { watch: Watch; onBreach: (breach: Breach) => void }>();
  private watcher?: Worker;
  private lastId = 0;

  constructor(private readonly settings: DaemonSettings) {}

  watchFor(layout: Layout, hasNamespace: boolean): StartWatch {
    const startedAt = Date.now();
    return (leader, onBreach) => {
      const watch = { ...placesOf(layout), id: (this.lastId += 1), leader, hasNamespace, startedAt };
      this.watcher ??= this.start();
      this.watches.set(watch.id, { watch, onBreach });
      this.send({ watch });
      return () => {
        if (this.watches.delete(watch.id)) this.send({ release: watch.id });
      };
    };
  }

  private send(message: ToWatcher, watcher = this.watcher): void {
    watcher?.postMessage(message, []);
  }

  private start(): Worker {
    const { daemon_run_memory_mb, daemon_run_max_processes, daemon_min_free_disk_mb } = this.settings;
    const workerData: WatcherSettings = {
      memoryMb: daemon_run_memory_mb,
      maxProcesses: daemon_run_max_processes,
      reserveMb: daemon_min_free_disk_mb,
    };
    const watcher = new Worker(programPath('limit-watcher'), {
      workerData,
      resourceLimits: { maxYoungGenerationSizeMb: 2 },
    });
    watcher.on('message', ({ id, breach }: FromWatcher) => this.watches.get(id)?.onBreach(breach));
    watcher.on('error', (error: Error) => {
      process.emitWarning(`The watcher of runs' limits failed, and is started again: ${error.stack}`);
      this.watcher = undefined;
      setTimeout(() => (this.watcher ??= this.start()), RESTART_MS).unref();
    });
    watcher.unref();
    for (const { watch } of this.watches.values()) this.send({ watch }, watcher);
    return watcher;
  }
}
