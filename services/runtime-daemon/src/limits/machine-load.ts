import { existsSync } from 'node:fs';
import { figureIn, textOf } from './sampling.js';

export interface MachineLoad {
  /** In a container, these two follow its own limit. */
  totalBytes: number;
  availableBytes: number;
  /** What processes and files in memory hold. */
  heldBytes: number;
  /** What files in memory hold. */
  fileBytes: number;
  threads: number;
}

/** Where the kernel reports on this process's control group, in either version. It is only read. */
function groupReport(): string | undefined {
  const groups = textOf('/proc/self/cgroup');
  const [first, second] = [/^\d+:memory:(.*)$/m, /^0::(.*)$/m].map((line) => line.exec(groups)?.[1]);
  return (first ? [`/memory${first}`, '/memory'] : [second ?? '', ''])
    .map((group) => `/sys/fs/cgroup${group}/memory.stat`)
    .find(existsSync);
}

/** @param group The limit of a container, and its `memory.stat`. */
export function loadFrom(meminfo: string, loadavg: string, group?: { limit: number; stat: string }): MachineLoad {
  const bytesOf = (...names: string[]): number => figureIn(meminfo, ...names) * 1024;
  const load = {
    totalBytes: bytesOf('MemTotal'),
    availableBytes: bytesOf('MemAvailable', 'SwapFree'),
    heldBytes: bytesOf('AnonPages', 'Shmem'),
    fileBytes: bytesOf('Shmem'),
    threads: Number(/\/(\d+)/.exec(loadavg)?.[1] ?? 0),
  };
  if (!group || group.limit >= load.totalBytes) return load;
  // The group's own total includes the cache of files, which always grows to its limit.
  const held = figureIn(group.stat, 'total_rss', 'total_shmem') || figureIn(group.stat, 'anon', 'shmem');
  return { ...load, totalBytes: group.limit, availableBytes: Math.min(load.availableBytes, group.limit - held) };
}

/** Returns a function that reads the load. Where there is no `/proc`, all its figures are 0. */
export function loadReader(): () => MachineLoad {
  const limit = process.constrainedMemory() || Infinity;
  const report = limit < loadFrom(textOf('/proc/meminfo'), '').totalBytes ? groupReport() : undefined;
  return () =>
    loadFrom(textOf('/proc/meminfo'), textOf('/proc/loadavg'), report ? { limit, stat: textOf(report) } : undefined);
}
