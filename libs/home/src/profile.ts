import { rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { ProfileCommand } from '@retinue/contracts';
import { PidFile } from '@retinue/processes';
import { readJsonFile, writeJsonFile } from './files.js';

export const CONFIG_KEYS = [
  'server_url',
  'app_url',
  'workspace_id',
  'device_name',
  'runtime_name',
  'workspaces_root',
  'max_concurrent_tasks',
  'heartbeat_interval',
  'agent_timeout',
] as const;

export type ConfigKey = (typeof CONFIG_KEYS)[number];
export type Config = Partial<Record<ConfigKey | 'token', string>>;

/** What a daemon holds in place of a person's token. */
export interface Enrolment {
  daemon_id: string;
  machine_id: string;
  credentials: string;
}

/** What this machine's owner has said about one of a workspace's custom runtime profiles. */
export interface LocalRuntimeProfile {
  allowed?: ProfileCommand;
  path?: string;
}

export const defaultHome = (): string => join(homedir(), '.retinue');

/** One profile's files under `RETINUE_HOME`: its sign-in, its daemon, and the servers that `retinue up` runs for it. */
export class Profile {
  readonly home: string;
  readonly directory: string;

  constructor(
    readonly name: string | undefined = process.env.RETINUE_PROFILE || undefined,
    home = process.env.RETINUE_HOME || defaultHome(),
  ) {
    if (name !== undefined && !/^\w[\w.-]{0,63}$/.test(name))
      throw new Error('A profile is named with letters, digits, ".", "_" and "-".');
    this.home = resolve(home);
    this.directory = name === undefined ? this.home : join(this.home, 'profiles', name);
  }

  path(...parts: string[]): string {
    return join(this.directory, ...parts);
  }

  config(): Config {
    return readJsonFile<Config>(this.path('config.json')) ?? {};
  }

  /** An undefined value removes its key. */
  update(changes: Config): void {
    writeJsonFile(this.path('config.json'), { ...this.config(), ...changes });
  }

  enrolment(): Enrolment | undefined {
    return readJsonFile(this.path('daemon', 'machine.json'));
  }

  saveEnrolment(enrolment: Enrolment): void {
    writeJsonFile(this.path('daemon', 'machine.json'), enrolment);
  }

  runtimeProfiles(): Record<string, LocalRuntimeProfile> {
    return readJsonFile(this.path('daemon', 'runtime-profiles.json')) ?? {};
  }

  updateRuntimeProfile(id: string, changes: LocalRuntimeProfile): void {
    const profiles = this.runtimeProfiles();
    writeJsonFile(this.path('daemon', 'runtime-profiles.json'), { ...profiles, [id]: { ...profiles[id], ...changes } });
  }

  get daemonProcess(): PidFile {
    return new PidFile(this.path('daemon', 'daemon.pid'));
  }

  /** A signal carries no words, so how long the daemon's runs may take to finish is left here just before it. */
  requestStop(pid: number, limitMs: number): void {
    try {
      writeJsonFile(this.path('daemon', 'stop.json'), { pid, limitMs });
    } catch (error) {
      // A daemon must be stoppable on a full disk. The signal alone then decides.
      if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error;
    }
  }

  takeStopRequest(): number | undefined {
    const path = this.path('daemon', 'stop.json');
    const request = readJsonFile<{ pid: number; limitMs: number }>(path);
    rmSync(path, { force: true });
    return request?.pid === process.pid ? request.limitMs : undefined;
  }

  get statusKey(): string {
    return this.path('daemon', 'status.key');
  }

  get serviceEnvironment(): string {
    return this.path('daemon', 'service-environment.json');
  }

  get daemonLog(): string {
    return this.path('daemon', 'daemon.log');
  }
}
