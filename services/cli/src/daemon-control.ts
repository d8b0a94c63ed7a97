import { randomUUID } from 'node:crypto';
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { allPages, hasCode, NetworkError, nodeTransport } from '@retinue/client';
import { until } from '@retinue/flow';
import {
  DEFAULT_DRAIN_MS,
  privateDirectory,
  programPath,
  type ConfigKey,
  type DaemonStatus,
  type MachineCheck,
  type Profile,
} from '@retinue/home';
import { Option, type Command } from 'commander';
import ms from 'ms';
import type { Options } from './input.js';
import { notice } from './output.js';
import type { Session } from './session.js';

type Setting = [flag: string, variable: string, description: string, saved?: ConfigKey];

/** These may be repeated. Their variables hold the values with commas between. */
const ALLOWANCES: Setting[] = [
  ['--allow-path <path[:rw]>', 'DAEMON_ALLOW_PATHS', 'show this to every run; with :rw they may write it'],
  [
    '--allow-host <host[:port]>',
    'DAEMON_ALLOW_HOSTS',
    'let every run reach this, though it is private or on this machine',
  ],
  [
    '--allow-push <pattern>',
    'DAEMON_ALLOW_PUSHES',
    "let runs push these branches too, besides their conversation's own",
  ],
  [
    '--trust-agent <agent>',
    'DAEMON_TRUST_AGENTS',
    'give this agent of yours your real home and network, in runs that you start',
  ],
];

/** The settings of the sandbox, which `retinue up` takes too. */
export const SANDBOX_SETTINGS: Setting[] = [
  ['--run-as <user>', 'DAEMON_RUN_AS', 'when run as root, start tools as this user'],
  ['--isolation <mode>', 'DAEMON_ISOLATION', 'auto, or none to let tools reach all that the daemon can'],
  ['--network <mode>', 'DAEMON_NETWORK', 'internet, or restricted to require that of every run here'],
  ...ALLOWANCES,
  [
    '--run-memory-mb <MiB>',
    'DAEMON_RUN_MEMORY_MB',
    "the memory that one run may hold; half of the machine's by default",
  ],
  [
    '--run-max-processes <count>',
    'DAEMON_RUN_MAX_PROCESSES',
    'the processes and threads that one run may have; 4096 by default',
  ],
  [
    '--min-free-disk-mb <MiB>',
    'DAEMON_MIN_FREE_DISK_MB',
    'the reserve that runs leave on a disk; 2048, or a tenth of a small disk, by default',
  ],
];

/** Each daemon flag, the variable that carries it to the daemon, and the profile's setting behind both. */
export const DAEMON_SETTINGS: Setting[] = [
  ['--daemon-id <id>', 'DAEMON_ID', 'names this computer to the server; kept once chosen'],
  ['--device-name <name>', 'DAEMON_DEVICE_NAME', 'the host name by default', 'device_name'],
  ['--runtime-name <name>', 'AGENT_RUNTIME_NAME', "shown in place of the device in runtimes' names", 'runtime_name'],
  [
    '--workspaces-root <path>',
    'WORKSPACES_ROOT',
    'where runs work; ~/retinue_workspaces by default',
    'workspaces_root',
  ],
  ['--max-concurrent-tasks <count>', 'DAEMON_MAX_CONCURRENT_TASKS', '20 by default', 'max_concurrent_tasks'],
  ['--heartbeat-interval <duration>', 'DAEMON_HEARTBEAT_INTERVAL', '5s by default', 'heartbeat_interval'],
  ['--agent-timeout <duration>', 'AGENT_TIMEOUT', 'the longest a run may take; no limit by default', 'agent_timeout'],
  ['--drain-timeout <duration>', 'DAEMON_DRAIN_TIMEOUT', 'how long runs may take to finish at a stop; 10m by default'],
  ...SANDBOX_SETTINGS,
  ['--pass-env <names>', 'DAEMON_PASS_ENV', 'more variables for tools to inherit, comma-separated; NAME_* works'],
];

/** The daemon works in another directory, so a path is made absolute here. */
function allowanceFor(flag: string, value: string): string {
  if (!flag.startsWith('--allow-path')) return value;
  return value
    .split(',')
    .map((path) => (path.startsWith('~') || !path.trim() ? path : resolve(path.trim())))
    .join(',');
}

export function withSettings(command: Command, settings = DAEMON_SETTINGS): Command {
  for (const setting of settings) {
    const [flag, variable, description] = setting;
    const isRepeatable = ALLOWANCES.includes(setting);
    const option = new Option(flag, `${description}${isRepeatable ? '; repeatable' : ''} (RETINUE_${variable})`);
    if (isRepeatable)
      option.argParser((value, earlier?: string) => [earlier ?? [], allowanceFor(flag, value)].flat().join(','));
    command.addOption(option);
  }
  return command;
}

/** A daemon holds its machine's credential, and nothing that could make another or act as a person. */
export const PRIVATE_VARIABLES = ['RETINUE_TOKEN', 'RETINUE_JOIN_TOKEN'];

const CONNECT_WAIT_MS = 15_000;
/** What a daemon may need after the drain, to end its runs and report them. */
export const STOPPING_MS = 30_000;

export function daemonEnvironment(session: Session, flags: Options = {}): NodeJS.ProcessEnv {
  const { profile, config, serverUrl } = session;
  const env: NodeJS.ProcessEnv = {
    ...process.env,
    RETINUE_SERVER_URL: serverUrl,
    RETINUE_HOME: profile.home,
    RETINUE_PROFILE: profile.name ?? '',
  };
  for (const [flag, variable, , saved] of DAEMON_SETTINGS) {
    const name = `RETINUE_${variable}`;
    const value =
      (flags[new Option(flag).attributeName()] as string | undefined) ?? (env[name] || (saved && config[saved]));
    if (value) env[name] = String(value);
  }

  for (const name of PRIVATE_VARIABLES) delete env[name];
  return env;
}

/** The daemon still starts without it, and its runtimes then say what is missing. */
export async function obtainIsolation(env: NodeJS.ProcessEnv): Promise<void> {
  if (env.RETINUE_DAEMON_ISOLATION === 'none') return;
  const { obtainPrograms, SANDBOX_PROGRAMS } = await import('@retinue/system-packages');
  await obtainPrograms([...SANDBOX_PROGRAMS], notice).catch((error: Error) => notice(error.message));
}

/** A machine with a credential may serve other workspaces, so nothing that befalls this question keeps its daemon from starting. */
async function lacksEnrolment(session: Session, machineId: string): Promise<boolean> {
  try {
    return !(await allPages(session.api.listMachines)).some(({ id }) => id === machineId);
  } catch (error) {
    if (hasCode(error, 'workspace_not_found'))
      notice('The current workspace is gone, or you have left it. Choose another with "retinue workspace switch".');
    else if (!(error instanceof NetworkError || hasCode(error, 'unauthenticated', 'unavailable')))
      notice(`Whether this machine is enrolled in the current workspace is not known: ${(error as Error).message}`);
    return false;
  }
}

/** Enrols this machine in the current workspace, unless it is. With a credential, it can start signed out or offline. */
export async function ensureEnrolled(session: Session, env: NodeJS.ProcessEnv): Promise<void> {
  const { profile } = session;
  const known = profile.enrolment();
  const daemon_id = env.RETINUE_DAEMON_ID ?? known?.daemon_id ?? randomUUID();
  const join_token = process.env.RETINUE_JOIN_TOKEN;
  if (known?.daemon_id === daemon_id && (join_token || !(await lacksEnrolment(session, known.machine_id)))) return;
  const machine = { daemon_id, name: env.RETINUE_DAEMON_DEVICE_NAME ?? hostname() };
  const { id, credentials } = await (join_token
    ? session.clientWith(undefined).enrolCloudMachine({ ...machine, join_token })
    : session.api.enrolMachine(machine));
  profile.saveEnrolment({ daemon_id, machine_id: id, credentials });
}

/** Has the daemon's own program check its settings or this machine, or save its environment, without starting it. Returns what it prints. */
export async function askDaemonProgram(
  flag: '--check' | '--check-settings' | '--save-environment' | '--test-sandbox',
  env: NodeJS.ProcessEnv,
): Promise<string> {
  const { execa } = await import('execa');
  const { stdout, stderr, failed } = await execa(process.execPath, [programPath('runtime-daemon'), flag], {
    env,
    extendEnv: false,
    reject: false,
  });
  if (failed) throw new Error(stderr.replace(/^Error: /, ''));
  return stdout;
}

/** Null while it is still starting; undefined if none is running. */
export async function daemonStatus(
  profile: Profile,
  { withDisk = false } = {},
): Promise<DaemonStatus | null | undefined> {
  const port = profile.daemonProcess.running()?.port;
  if (!port) return undefined;
  const key = existsSync(profile.statusKey) && readFileSync(profile.statusKey, 'utf8');
  const { body } = await nodeTransport({
    url: new URL(`http://127.0.0.1:${port}/status${key ? `?key=${key}${withDisk ? '&disk' : ''}` : ''}`),
    method: 'GET',
    headers: {},
    timeoutMs: 5_000,
  });
  return (await json(body)) as DaemonStatus | null;
}

export function describeTools({ tools, advice, isolation }: MachineCheck): void {
  for (const { label, version = '', problem } of tools)
    notice(`  ${label} ${version}: ${problem ?? `online, isolation ${isolation}`}`);
  if (advice) notice(`  ${advice}`);
}

/** Waits for a daemon that was just started to reach the server, and says what it has. */
export async function announceStart(
  profile: Profile,
  lastWords: () => string | undefined = () => undefined,
): Promise<void> {
  const currentStatus = () => daemonStatus(profile).catch(() => undefined);
  const isSettled = async () => lastWords() !== undefined || (await currentStatus())?.connected;
  const isLate = !(await until('the daemon', isSettled, CONNECT_WAIT_MS).catch(() => false));
  const running = profile.daemonProcess.running();
  const failure = lastWords() ?? (running ? undefined : 'see "retinue daemon logs".');
  if (failure !== undefined) throw new Error(`The daemon stopped: ${failure}`);
  if (isLate) notice('The daemon has not reached the server yet, and keeps trying.');
  notice(`The daemon is running (pid ${running!.pid}). Its runtimes:`);
  const status = await currentStatus();
  if (status) describeTools(status);
  if (status?.paused) notice(`It takes no work for now. ${status.paused}`);
}

export async function startInBackground(profile: Profile, env: NodeJS.ProcessEnv): Promise<void> {
  const { execa } = await import('execa');
  // The daemon writes and rotates its own log. This is for what Node prints, such as why it could not start.
  const errorsPath = join(privateDirectory(profile.path('daemon')), 'daemon.err');
  const errors = openSync(errorsPath, 'w', 0o600);
  const child = execa(process.execPath, [programPath('runtime-daemon'), '--background'], {
    env,
    extendEnv: false,
    stdio: ['ignore', 'ignore', errors as 2],
    detached: true,
    reject: false,
  });
  closeSync(errors);
  child.unref();
  const lastWords = (): string =>
    readFileSync(errorsPath, 'utf8')
      .trim()
      .split('\n')
      .at(-1)!
      .replace(/^Error: /, '');
  await announceStart(profile, () => (child.exitCode === null && child.signalCode === null ? undefined : lastWords()));
}

/**
 * Returns false if no daemon was running.
 * @param limitMs How long its runs may take to finish. The daemon's own setting by default.
 */
export async function stopDaemon(profile: Profile, limitMs?: number): Promise<boolean> {
  const running = profile.daemonProcess.running();
  if (!running) return false;
  const status = limitMs === 0 ? undefined : await daemonStatus(profile).catch(() => undefined);
  const limit = limitMs ?? status?.drain_timeout_ms ?? DEFAULT_DRAIN_MS;
  if (limit > 0 && status?.runs?.length) {
    notice(`The daemon takes no new work, and waits up to ${ms(limit)} for these runs:`);
    for (const { agent_name, task_id } of status.runs) notice(`  ${agent_name}, task ${task_id}`);
    notice('To end them now: retinue daemon stop --now');
  }
  profile.requestStop(running.pid, limit);
  await profile.daemonProcess.stop('SIGTERM', limit + STOPPING_MS);
  return true;
}
