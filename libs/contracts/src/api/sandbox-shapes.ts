import { bool, Field, int, list, oneOf, Optional, text } from '../schema/index.js';

export const NETWORKS = ['internet', 'restricted'] as const;
export type Network = (typeof NETWORKS)[number];

/** What a machine's sandbox can hold. A runtime reports those that it does. */
export const GUARANTEES = ['files', 'toolchains', 'model_keys', 'network', 'git', 'resources'] as const;
export type Guarantee = (typeof GUARANTEES)[number];

export const MAX_ALLOWED = 200;

const LABEL = String.raw`[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9_])?`;
const PORT = String.raw`6553[0-5]|655[0-2]\d|65[0-4]\d\d|6[0-4]\d{3}|[1-5]\d{4}|[1-9]\d{0,3}`;

/** Its groups are the host and the port. */
export const HOST_PATTERN = new RegExp(
  String.raw`^((?:\*\.)?(?:${LABEL}\.)*${LABEL}|\[[0-9a-f:.]{2,45}\])(?::(${PORT}))?$`,
);

export const allowedHost = () => ({
  ...text({
    max: 260,
    pattern: { regex: HOST_PATTERN, means: 'a host such as example.com, *.example.com or example.com:8443' },
  }),
  normalise: (value: string) => value.trim().toLowerCase(),
});

const allowances = () => list(text({ max: 4_096 }), { max: MAX_ALLOWED });

/** What a machine's owner has set for all runs on it. */
export class MachineSandbox {
  @Field(list(oneOf(GUARANTEES), { max: GUARANTEES.length }), 'Those that hold for this tool here.') guarantees!: Guarantee[];
  @Field(oneOf(NETWORKS), 'With `restricted`, every run here is restricted.') network!: Network;
  @Field(bool(), 'Programs that ignore proxy settings reach public hosts on any port.') transparent_network!: boolean;
  @Field(allowances(), 'What `--allow-path` shows to every run. `:rw` marks one that they may write.') paths!: string[];
  @Field(allowances(), 'What `--allow-host` lets runs reach.') hosts!: string[];
  @Field(allowances(), "What `--allow-push` lets runs push, besides their conversation's branch.") pushes!: string[];
  @Field(allowances(), "The owner's sign-ins and keys that the tool must see, and so its runs can read.") visible_credentials!: string[];
  @Field(int()) memory_mb!: number;
  @Field(int()) max_processes!: number;
}

/** What one run may reach. The server sets the first two fields, and the daemon adds its machine's. */
export class SandboxPolicy {
  @Field(oneOf(NETWORKS), 'The narrowest of what the agent, its workspace and the machine ask for.') network!: Network;
  @Field(list(allowedHost(), { max: MAX_ALLOWED }), 'The public hosts that the agent lists, for `restricted`.') allowed_hosts!: string[];
  @Optional(allowances(), "From the machine's `--allow-path`.") machine_paths?: string[];
  @Optional(allowances(), "From the machine's `--allow-host`.") machine_hosts?: string[];
  @Optional(allowances(), "From the machine's `--allow-push`.") machine_pushes?: string[];
  @Optional(bool(), "By `--trust-agent`, it had its owner's home and, unless restricted, network.") trusted?: boolean;
  @Optional(int()) memory_mb?: number;
  @Optional(int()) max_processes?: number;
}
