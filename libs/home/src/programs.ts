/** How the CLI reaches the programs that it starts, without loading their code. */
import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { ParkedEvent } from '@retinue/bus';
import type { ErrorCode, Guarantee, Isolation, MachineSandbox, RunSetup, SignInLinkRequest } from '@retinue/contracts';
import type { Profile } from './profile.js';

/** The built programs lie side by side. */
export const programsDirectory = (): string => dirname(realpathSync(process.argv[1]!));
export const programPath = (name: 'cli' | 'limit-watcher' | 'mcp-probe' | 'runtime-daemon' | 'standalone'): string =>
  join(programsDirectory(), `${name}.js`);

/** This variable is set for every process of a run, and for nothing else. */
export const RUN_MARKER = 'RETINUE_TASK_ID';

/** How long runs may take to finish once their daemon is asked to stop. */
export const DEFAULT_DRAIN_MS = 10 * 60_000;

/** The events with these numbers, or else all of them, or all of one consumer's. */
export interface ParkedSelection {
  profile: Profile;
  numbers?: number[];
  consumer?: string;
}

/** What `standalone.js` exports. */
export interface Standalone {
  up: (options: { profile: Profile; port?: string; email?: string; daemon: boolean }) => Promise<void>;
  rotateKeys: (options: { profile: Profile; addKey: boolean }) => Promise<void>;
  writeKeys: (
    directory: string,
    stores: { databaseUrl?: string; redisUrl?: string; natsHosts?: string },
  ) => Promise<void>;
  backUp: (options: { profile: Profile; directory: string }) => Promise<void>;
  restore: (options: { profile: Profile; directory: string; resumeQueued: boolean }) => Promise<void>;
  /** Each tells of an event once it has dealt with it. A replay that fails comes with the consumer's error. */
  parkedEvents: Record<
    'read' | 'replay' | 'discard',
    (selection: ParkedSelection, tell: (event: ParkedEvent, error?: string) => unknown) => Promise<void>
  >;
  printSignInLink: (options: { profile: Profile; serverUrl: string; request: SignInLinkRequest }) => Promise<void>;
  unlink: (options: { profile: Profile; email: string }) => Promise<void>;
}

/** What `runtime-daemon.js --check` prints. */
export interface MachineCheck {
  isolation: Isolation;
  isolation_problem?: string;
  tools: {
    provider: string;
    label: string;
    path: string;
    version?: string;
    problem?: string;
    sandbox: MachineSandbox;
    profile_id?: string;
    profile_fingerprint?: string;
  }[];
  /** How to install a tool, when none was found. */
  advice?: string;
}

/** `runtime-daemon.js --test-sandbox` prints a list of these. */
export interface GuaranteeTest {
  guarantee: Guarantee;
  holds: boolean;
  detail: string;
}

/** What `runtime-daemon.js --shell` takes. With no command, it starts a shell. */
export interface ShellOrder extends Pick<RunSetup, 'sandbox' | 'agent_id' | 'agent_name' | 'machine_owners'> {
  command: string[];
}

export interface CheckedOut {
  path: string;
  /** Why it is not at the ref that was asked for. */
  note?: string;
}

/** What a daemon answers to `retinue repo checkout`. */
export type CheckoutAnswer = CheckedOut | { error: string; code?: ErrorCode };

export interface DiskInUse {
  directories: number;
  directories_mb: number;
  repository_cache_mb: number;
  package_caches_mb: number;
}

export interface KeptDirectory {
  path: string;
  reason: string;
}

/** What a daemon tells only a caller who has read its profile's `statusKey`. */
export interface DaemonDetails {
  runs: { task_id: string; agent_name: string }[];
  kept_directories: KeptDirectory[];
  /** Disk use is present if it was asked for, and measured in time. */
  disk?: DiskInUse;
}

/** What a running daemon serves at `/status`. */
export interface DaemonStatus extends MachineCheck, Partial<DaemonDetails> {
  pid: number;
  version: string;
  server_url: string;
  machine_id: string;
  connected: boolean;
  max_concurrent_tasks: number;
  running_tasks: number;
  /** The tools that wait for their conversation's next turn. */
  warm_processes: number;
  warm_memory_mb: number;
  /** Runs that have ended here, and whose last records the server has yet to take. */
  undelivered_tasks: number;
  undelivered_mb: number;
  /** Why it takes no new work for now. */
  paused?: string;
  drain_timeout_ms: number;
  /** This is set while the daemon waits for its runs to finish. */
  stopping_by?: string;
}
