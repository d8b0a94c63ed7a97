/** What the daemon and its watcher tell each other. */
import type { FailureReason } from '@retinue/contracts';

export const MIB = 2 ** 20;
export const inMib = (bytes: number): string => `${Math.round(bytes / MIB)} MiB`;

export interface WatcherSettings {
  memoryMb: number;
  maxProcesses: number;
  /** If absent, it depends on the disk's size. */
  reserveMb?: number;
}

/** Where a sandbox can keep data. */
export interface Places {
  /** The machine's directories that it can write, and where it sees each. */
  onDisk: { source: string; place: string }[];
  /** Its file systems that lie in memory, by their paths inside. */
  inMemory: string[];
}

export interface Watch extends Places {
  id: number;
  /** The first process of its namespace, or else the leader of its group. */
  leader: number;
  hasNamespace: boolean;
  startedAt: number;
}

export interface Breach {
  reason: Extract<FailureReason, 'memory_limit' | 'process_limit' | 'disk_limit'>;
  message: string;
}

export type ToWatcher = { watch: Watch } | { release: number };
export type FromWatcher = { id: number; breach: Breach };
