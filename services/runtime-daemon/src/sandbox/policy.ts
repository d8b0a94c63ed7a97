/** What the machine's owner allows, and what that makes of the policy in a dispatch. */
import { readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { MAX_ALLOWED, type RunSetup, type SandboxPolicy } from '@retinue/contracts';
import { isLoopback } from '../network/addresses.js';
import { parseHostRule } from '../network/host-rules.js';
import type { Files } from '../provisions/provision.js';
import type { DaemonSettings } from '../settings.js';
import { follow, isWithin } from '../system/paths.js';

export interface Allowances {
  /** Absolute, with `:rw` after one that runs may write. */
  paths: string[];
  hosts: string[];
  pushes: string[];
  trustedAgents: string[];
}

function entriesOf(flag: string, setting: string): string[] {
  const entries = [...new Set(setting.split(',').map((entry) => entry.trim()))].filter(Boolean);
  if (entries.length > MAX_ALLOWED) throw new Error(`${flag} takes at most ${MAX_ALLOWED} entries.`);
  return entries;
}

const splitPath = (entry: string) => ({ path: entry.replace(/:r[wo]$/, ''), isWritable: entry.endsWith(':rw') });

function readPath(entry: string, own: string[]): string {
  const { path: given, isWritable } = splitPath(entry);
  const path = given.replace(/^~(?=\/|$)/, homedir());
  if (!isAbsolute(path)) throw new Error(`--allow-path needs an absolute path, and "${given}" is not one.`);
  const real = follow(path)?.real ?? resolve(path);
  if (own.some((directory) => isWithin(real, directory)))
    throw new Error(`--allow-path cannot show ${path}: Retinue keeps its credentials or other runs' work there.`);
  return resolve(path) + (isWritable ? ':rw' : '');
}

function readHost(entry: string): string {
  const rule = parseHostRule(entry);
  if (!rule)
    throw new Error(`--allow-host takes HOST or HOST:PORT, such as db.internal:5432, and "${entry}" is neither.`);
  if (isLoopback(rule.host) && !rule.port)
    throw new Error(
      `--allow-host ${entry} needs a port, as in ${entry}:5432, because a run has a localhost of its own.`,
    );
  return entry.toLowerCase();
}

/** @param own The directories that no run may see. */
export function readAllowances(settings: DaemonSettings, own: string[]): Allowances {
  return {
    paths: entriesOf('--allow-path', settings.daemon_allow_paths).map((entry) => readPath(entry, own)),
    hosts: entriesOf('--allow-host', settings.daemon_allow_hosts).map(readHost),
    pushes: entriesOf('--allow-push', settings.daemon_allow_pushes),
    trustedAgents: entriesOf('--trust-agent', settings.daemon_trust_agents),
  };
}

/** The run's own home lies where the real one does, so to allow that one is to allow each thing in it. */
export function allowedFiles(paths: string[], home: string): Required<Pick<Files, 'readable' | 'writable'>> {
  const pathsThat = (areWritable: boolean): string[] =>
    paths
      .map(splitPath)
      .filter(({ isWritable }) => isWritable === areWritable)
      .flatMap(({ path }) =>
        follow(path)?.real === home ? readdirSync(home).map((name) => join(home, name)) : [path],
      );
  return { readable: pathsThat(false), writable: pathsThat(true) };
}

export type PolicyOrder = Pick<RunSetup, 'sandbox' | 'agent_id' | 'agent_name' | 'machine_owners'>;

/** For a tool that is only asked a question. */
export const NO_AGENT: PolicyOrder = {
  sandbox: { network: 'internet', allowed_hosts: [] },
  agent_id: '',
  agent_name: '',
  machine_owners: { agent: false, run: false },
};

/** Only the first two fields of a dispatch's policy are read, so the server can never widen it. */
export function policyFor(
  { sandbox, agent_id, agent_name, machine_owners }: PolicyOrder,
  { paths, hosts, pushes, trustedAgents }: Allowances,
  settings: DaemonSettings,
): SandboxPolicy {
  const isNamed = trustedAgents.some((named) => [agent_id, agent_name.toLowerCase()].includes(named.toLowerCase()));
  return {
    network: settings.daemon_network === 'restricted' ? 'restricted' : sandbox.network,
    allowed_hosts: sandbox.allowed_hosts,
    machine_paths: paths,
    machine_hosts: hosts,
    machine_pushes: pushes,
    trusted: isNamed && machine_owners.agent && machine_owners.run,
    memory_mb: settings.daemon_run_memory_mb,
    max_processes: settings.daemon_run_max_processes,
  };
}
