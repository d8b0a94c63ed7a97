import { homedir, hostname, totalmem } from 'node:os';
import { join } from 'node:path';
import {
  bool,
  DEFAULT_SERVER_URL,
  duration,
  Field,
  int,
  MAX_MACHINE_TASKS,
  NETWORKS,
  oneOf,
  Optional,
  text,
  type Network,
} from '@retinue/contracts';
import { DEFAULT_DRAIN_MS } from '@retinue/home';
import { ProcessSettings } from '@retinue/observability';

const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;

/** In a container, its own limit. */
const memoryBytes = (): number => Math.min(totalmem(), process.constrainedMemory() || Infinity);

export class DaemonSettings extends ProcessSettings {
  @Field(text()) server_url: string = DEFAULT_SERVER_URL;
  @Field(bool()) allow_insecure_http: boolean = false;
  @Field(text({ max: 100 })) daemon_device_name: string = hostname();
  @Optional(text({ max: 100 })) agent_runtime_name?: string;
  @Field(text()) workspaces_root: string = join(homedir(), 'retinue_workspaces');
  @Field(int({ min: 1, max: MAX_MACHINE_TASKS })) daemon_max_concurrent_tasks: number = 20;
  @Field(duration({ min: 100, max: 60 * MINUTE_MS })) daemon_heartbeat_interval: number = 5_000;
  @Optional(text()) daemon_run_as?: string;
  @Field(oneOf(['auto', 'none'])) daemon_isolation: 'auto' | 'none' = 'auto';
  /** What runs have besides their own, each comma-separated. */
  @Field(text()) daemon_allow_paths: string = '';
  @Field(text()) daemon_allow_hosts: string = '';
  @Field(text()) daemon_allow_pushes: string = '';
  @Field(text()) daemon_trust_agents: string = '';
  @Field(oneOf(NETWORKS)) daemon_network: Network = 'internet';
  /** What one run may use. */
  @Field(int({ min: 1 })) daemon_run_memory_mb: number = Math.round(memoryBytes() / 2 / 2 ** 20);
  @Field(int({ min: 1 })) daemon_run_max_processes: number = 4_096;
  /** More variables for tools to inherit, comma-separated. A trailing `*` matches any ending. */
  @Field(text()) daemon_pass_env: string = '';
  /** How long a tool has to exit after SIGTERM. */
  @Field(duration()) daemon_stop_grace: number = 5_000;
  /** How long a tool's process waits for its conversation's next turn, and how much memory all such may hold. */
  @Field(duration()) daemon_warm_for: number = 5 * MINUTE_MS;
  @Field(int()) daemon_warm_memory_mb: number = Math.min(4_096, Math.round(memoryBytes() / 4 / 2 ** 20));
  @Field(duration()) daemon_drain_timeout: number = DEFAULT_DRAIN_MS;
  /** For a service manager that is known to wait for the drain. */
  @Field(bool()) daemon_drain_on_sigterm: boolean = false;
  @Field(duration({ min: 100 })) daemon_sweep_interval: number = 15 * MINUTE_MS;
  /** How long after its last run a directory stays, if no issue or chat says. */
  @Field(duration({ min: 1_000, max: 3_650 * DAY_MS })) daemon_keep_idle_for: number = 7 * DAY_MS;
  /** If the owner sets this, a directory that is due goes this long after its last run, whatever it holds. */
  @Optional(duration({ min: 1_000, max: 3_650 * DAY_MS })) daemon_keep_unsaved_for?: number;
  /** Past either of these, the daemon takes no new work. The second's default depends on the disk's size. */
  @Field(int({ min: 1 })) daemon_spool_limit_mb: number = 1_024;
  @Optional(int()) daemon_min_free_disk_mb?: number;
  /** How long git may show no progress while it checks a repository out. */
  @Field(duration({ min: 100 })) daemon_git_watchdog: number = 10 * MINUTE_MS;
  /** For these four, 0 means no limit. */
  @Field(duration()) agent_timeout: number = 0;
  @Field(duration()) agent_idle_watchdog: number = 30 * MINUTE_MS;
  @Field(duration()) agent_tool_watchdog: number = 120 * MINUTE_MS;
  @Field(duration()) agent_retry_watchdog: number = 10 * MINUTE_MS;
}
