import { existsSync, realpathSync, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { profileFingerprint, type Dispatch } from '@retinue/contracts';
import { toolById, TOOLS, type ToolDescriptor } from '@retinue/harnesses';
import type { MachineCheck, Profile } from '@retinue/home';
import pMap from 'p-map';
import which from 'which';
import { describeSandbox } from '../sandbox/description.js';
import { Sandbox } from '../sandbox/sandbox.js';
import type { DaemonSettings } from '../settings.js';
import { baseEnvironment } from '../system/environment.js';
import { searchPath } from '../system/search-path.js';
import { closedAncestor } from '../system/tool-user.js';
import { visibleCredentials, type Credential } from '../tool-home/credentials.js';
import type { InstalledTool, WantedTool } from '../tool-settings/installed-tool.js';
import { Toolchains } from '../toolchains/toolchains.js';

const isOlder = (version: string, than: string): boolean => version.localeCompare(than, 'en', { numeric: true }) < 0;

/** The tools that this computer has. */
export class Machine {
  readonly sandbox: Sandbox;
  private tools = new Map<string, InstalledTool>();
  /** What each tool's runs can read, as of the last refresh. */
  private credentials = new Map<string, Credential[]>();

  private constructor(
    settings: DaemonSettings,
    private readonly profile: Profile,
  ) {
    this.sandbox = new Sandbox(settings, profile);
  }

  static async open(settings: DaemonSettings, profile: Profile): Promise<Machine> {
    const machine = new Machine(settings, profile);
    await machine.refresh();
    return machine;
  }

  /** For those who need only its sandbox. Looking for tools starts each of them. */
  static async withoutTools(settings: DaemonSettings, profile: Profile): Promise<Machine> {
    const machine = new Machine(settings, profile);
    await machine.sandbox.verify();
    return machine;
  }

  get installed(): InstalledTool[] {
    return [...this.tools.values()];
  }

  /** Takes a tool's place in a sandbox that has none, and so inherits no key and nothing of `--pass-env`. */
  async noTool(): Promise<InstalledTool> {
    const { user, binDirectory } = this.sandbox;
    const [path, PATH] = ['/bin/sh', await searchPath()];
    const descriptor = { ...toolById('acp')!, inheritsEnv: '' };
    const env = baseEnvironment(descriptor, { from: { ...process.env, PATH }, user, binDirectory, extra: [] });
    return {
      descriptor,
      executable: path,
      path,
      fixedArgs: [],
      programs: Toolchains.of(this.sandbox).with(path, PATH),
      env,
      help: '',
    };
  }

  tool({ provider, profile_id }: Pick<Dispatch, 'provider' | 'profile_id'>): InstalledTool | undefined {
    return this.tools.get(profile_id ?? provider);
  }

  check(): MachineCheck {
    const hints = TOOLS.slice(0, 3)
      .map(({ label, installHint }) => `${label}: ${installHint}`)
      .join('; ');
    return {
      isolation: this.sandbox.isolation,
      isolation_problem: this.sandbox.problem,
      tools: [...this.tools.values()].map(({ descriptor, profile, executable, path, version, problem }) => ({
        provider: descriptor.id,
        label: profile ? `${executable}, as ${descriptor.label}` : descriptor.label,
        path,
        version,
        problem: problem?.message,
        sandbox: describeSandbox(this.sandbox, this.credentials.get(keyOf({ descriptor, profile })) ?? []),
        ...profile,
      })),
      advice:
        this.tools.size > 0 ? undefined : `No coding tool was found. Install one and it appears by itself. ${hints}`,
    };
  }

  /** Looks again, and says whether anything changed. A tool is only run when its file is new. */
  async refresh(): Promise<boolean> {
    const before = JSON.stringify(this.check());
    await this.sandbox.verify();
    const PATH = await searchPath();
    // Some take seconds of a core to give their version, and all at once would time out.
    const found = await pMap(this.wanted(), (wanted) => this.detect(wanted, PATH), {
      concurrency: availableParallelism(),
    });
    this.tools = new Map(found.flatMap((tool) => (tool ? [[keyOf(tool), tool]] : [])));
    this.credentials = new Map([...this.tools].map(([key, tool]) => [key, visibleCredentials(tool, this.sandbox)]));
    return JSON.stringify(this.check()) !== before;
  }

  /** A profile's command comes from this machine's own record of what was allowed, never from the server. */
  private wanted(): WantedTool[] {
    const known = TOOLS.map((descriptor) => {
      const chosen = process.env[`RETINUE_${descriptor.id.toUpperCase()}_PATH`];
      const { executable, fallbackPaths } = descriptor;
      return chosen
        ? { descriptor, executable: chosen, fixedArgs: [] }
        : { descriptor, executable, fallbackPaths, fixedArgs: [] };
    });
    const custom = Object.entries(this.profile.runtimeProfiles()).flatMap(([profile_id, { allowed, path }]) => {
      const descriptor = allowed && toolById(allowed.protocol_family);
      if (!allowed || !descriptor) return [];
      const profile = { profile_id, profile_fingerprint: profileFingerprint(allowed) };
      return [{ descriptor, executable: path ?? allowed.command_name, fixedArgs: allowed.fixed_args, profile }];
    });
    return [...known, ...custom];
  }

  private async detect(wanted: WantedTool, PATH: string): Promise<InstalledTool | undefined> {
    const { descriptor, executable, fallbackPaths = [], fixedArgs, profile } = wanted;
    const { sandbox } = this;
    const found =
      (await which(executable, { path: PATH, nothrow: true })) ?? fallbackPaths.find((path) => existsSync(path));
    if (!found) return undefined;
    const real = realpathSync(found);
    // A version manager's shim goes by the name that it is called under, so the link is kept where it can be reached.
    const isBarred = sandbox.isolation !== 'bubblewrap' && closedAncestor(sandbox.user, resolve(found));
    const path = isBarred ? real : resolve(found);
    const stamp = JSON.stringify([path, real, statSync(real).ctimeMs, sandbox.isolation, profile, PATH]);
    const known = this.tools.get(keyOf(wanted));
    const programs = Toolchains.of(this.sandbox).with(path, PATH);
    if (known?.stamp === stamp) return Object.assign(known, { programs });

    const env = baseEnvironment(descriptor, {
      from: { ...process.env, PATH },
      user: sandbox.user,
      binDirectory: sandbox.binDirectory,
      extra: sandbox.passedEnv,
    });
    const inProbe = sandbox.isolation === 'none' ? env : { ...env, ...programs.env };
    let failure: string | undefined;
    const ask = async (...args: string[]): Promise<string> => {
      if (sandbox.problem) return '';
      const answer = await sandbox.probe({ command: [path, ...fixedArgs, ...args], ...programs, env: inProbe });
      // A custom profile's wrapper need not know these flags.
      if (!profile) failure ??= answer.failure;
      return answer.output;
    };
    const [versionText, help] = await Promise.all([
      ask('--version'),
      descriptor.readsHelp ? ask(...descriptor.readsHelp, '--help') : '',
    ]);
    const version = /\d{1,9}\.\d{1,9}\.\d{1,9}/.exec(versionText)?.[0];
    if (failure) {
      const message = `${descriptor.label} at ${path} does not start: ${failure}`;
      return {
        ...wanted,
        path,
        programs,
        env,
        help,
        problem: { reason: 'agent_error.runtime_missing_executable', message },
      };
    }
    // A wrapper may print a version of its own, which says nothing of the tool's.
    return {
      ...wanted,
      path,
      programs,
      stamp,
      env,
      version,
      help,
      problem: this.problemWith(descriptor, profile ? undefined : version),
    };
  }

  private problemWith(
    { label, minVersion, refusesRoot, installHint }: ToolDescriptor,
    version?: string,
  ): InstalledTool['problem'] {
    const reason = 'agent_error.missing_config';
    if (this.sandbox.problem) return { reason, message: this.sandbox.problem };
    if (refusesRoot && this.sandbox.user.uid === 0) {
      return {
        reason,
        message: `${label} refuses to work unattended as root. Restart the daemon with --run-as USER (RETINUE_DAEMON_RUN_AS).`,
      };
    }
    if (!version || !minVersion || !isOlder(version, minVersion)) return undefined;
    return {
      reason: 'agent_error.runtime_version_unsupported',
      message: `${label} ${version} is older than ${minVersion}. Update it: ${installHint}`,
    };
  }
}

const keyOf = ({ profile, descriptor }: Pick<WantedTool, 'profile' | 'descriptor'>): string =>
  profile?.profile_id ?? descriptor.id;
