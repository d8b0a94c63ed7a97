import { chmodSync, existsSync, mkdirSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { FailureReason, Isolation } from '@retinue/contracts';
import { TOOLS, type ToolDescriptor } from '@retinue/harnesses';
import { defaultHome, programPath, programsDirectory, type MachineCheck, type Profile } from '@retinue/home';
import { execa } from 'execa';
import which from 'which';
import type { DaemonSettings } from '../settings.js';
import { baseEnvironment } from './environment.js';
import { confine, nativeIsolation, type Confined, type Spawnable } from './isolation.js';
import { toolUser, type ToolUser } from './tool-user.js';

export interface InstalledTool {
  descriptor: ToolDescriptor;
  /** The real path, and what must stay visible for it to run. */
  path: string;
  installation: string;
  /** Changes when the tool is replaced. */
  stamp: string;
  env: Record<string, string>;
  version?: string;
  help: string;
  problem?: { reason: FailureReason; message: string };
}

const PROBE_TIMEOUT_MS = 10_000;

const shellQuoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;
const isOlder = (version: string, than: string): boolean => version.localeCompare(than, 'en', { numeric: true }) < 0;

/** This computer as a place to run tools: which are installed, as whom they run, and what they are kept from. */
export class Machine {
  readonly user: ToolUser;
  /** Holds a directory per conversation. */
  readonly workRoot: string;
  isolation: Isolation = 'unavailable';
  private isolationProblem?: string;
  private readonly tools = new Map<string, InstalledTool>();
  private readonly binDirectory: string;
  private readonly hidden: string[];
  private readonly readable: string[];

  private constructor(
    private readonly settings: DaemonSettings,
    profile: Profile,
  ) {
    mkdirSync(settings.workspaces_root, { recursive: true, mode: 0o711 });
    this.workRoot = realpathSync(resolve(settings.workspaces_root));
    this.user = toolUser(settings.daemon_run_as, join(this.workRoot, '.home'));
    this.binDirectory = join(this.workRoot, '.bin');
    // The default home too: it is where `retinue` looks for a sign-in when its environment is cleared.
    this.hidden = [this.workRoot, profile.home, defaultHome()]
      .filter((path) => existsSync(path))
      .map((path) => realpathSync(path));
    this.readable = [this.binDirectory, programsDirectory(), realpathSync(process.execPath)];
  }

  static async open(settings: DaemonSettings, profile: Profile): Promise<Machine> {
    const machine = new Machine(settings, profile);
    machine.installCli();
    await machine.refresh();
    return machine;
  }

  tool(provider: string): InstalledTool | undefined {
    return this.tools.get(provider);
  }

  check(): MachineCheck {
    const hints = TOOLS.map(({ label, installHint }) => `${label}: ${installHint}`).join('; ');
    return {
      isolation: this.isolation,
      isolation_problem: this.isolationProblem,
      tools: [...this.tools.values()].map(({ descriptor, path, version, problem }) => ({
        provider: descriptor.id,
        label: descriptor.label,
        path,
        version,
        problem: problem?.message,
      })),
      advice:
        this.tools.size > 0 ? undefined : `No coding tool was found. Install one and it appears by itself. ${hints}`,
    };
  }

  /** Looks again, and says whether anything changed. A tool is only run when its file is new. */
  async refresh(): Promise<boolean> {
    const before = JSON.stringify(this.check());
    if (this.isolation === 'unavailable') await this.chooseIsolation();
    await Promise.all(
      TOOLS.map(async (descriptor) => {
        const found = await this.detect(descriptor);
        if (found) this.tools.set(descriptor.id, found);
        else this.tools.delete(descriptor.id);
      }),
    );
    return JSON.stringify(this.check()) !== before;
  }

  /** Adds what every run is kept from, and what every run needs to see. */
  confine(confined: Omit<Confined, 'hidden'>, isolation = this.isolation): Spawnable {
    const { user, hidden, readable } = this;
    const writable = user.isOther ? [user.home, ...confined.writable] : confined.writable;
    return confine(isolation, user, { ...confined, hidden, writable, readable: [...readable, ...confined.readable] });
  }

  /** Puts `retinue` on every run's PATH. */
  private installCli(): void {
    mkdirSync(this.binDirectory, { recursive: true });
    const path = join(this.binDirectory, 'retinue');
    writeFileSync(path, `#!/bin/sh\nexec ${[process.execPath, programPath('cli')].map(shellQuoted).join(' ')} "$@"\n`);
    for (const made of [this.binDirectory, path]) chmodSync(made, 0o755);
  }

  private async chooseIsolation(): Promise<void> {
    const isolation = this.settings.daemon_isolation === 'none' ? 'none' : nativeIsolation();
    const { failure } = await this.probe(
      { command: ['/bin/sh', '-c', ':'], env: { HOME: this.user.home }, readable: [] },
      isolation,
    );
    this.isolation = failure ? 'unavailable' : isolation;
    this.isolationProblem =
      failure &&
      `Tools cannot be isolated here (${failure}). On Linux, install bubblewrap and allow user namespaces. ` +
        'Or, to let tools read all that the daemon can, start it with --isolation none.';
  }

  private async detect(descriptor: ToolDescriptor): Promise<InstalledTool | undefined> {
    const command = process.env[`RETINUE_${descriptor.id.toUpperCase()}_PATH`] || descriptor.executable;
    const found = await which(command, { nothrow: true });
    if (!found) return undefined;
    const path = realpathSync(found);
    const stamp = `${path}:${statSync(path).ctimeMs}:${this.isolation}`;
    const known = this.tools.get(descriptor.id);
    if (known?.stamp === stamp) return known;

    const { user, binDirectory } = this;
    const extra = this.settings.daemon_pass_env.split(/[\s,]+/).filter(Boolean);
    const env = baseEnvironment(descriptor, { from: process.env, user, extra, binDirectory });
    const installation = /^.*?\/node_modules(?=\/)/.exec(path)?.[0] ?? path;
    const ask = async (flag: string) =>
      (await this.probe({ command: [path, flag], env, readable: [installation] })).output;
    const [versionText, help] = await Promise.all([ask('--version'), descriptor.argsIfOffered ? ask('--help') : '']);
    const version = /\d{1,9}\.\d{1,9}\.\d{1,9}/.exec(versionText)?.[0];
    return {
      descriptor,
      path,
      installation,
      stamp,
      env,
      version,
      help,
      problem: this.problemWith(descriptor, version),
    };
  }

  private problemWith(
    { label, refusesRoot, minVersion, installHint }: ToolDescriptor,
    version?: string,
  ): InstalledTool['problem'] {
    const reason = 'agent_error.missing_config';
    if (this.isolationProblem) return { reason, message: this.isolationProblem };
    if (refusesRoot && this.user.uid === 0) {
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

  private async probe(
    what: Pick<Confined, 'command' | 'env' | 'readable'>,
    isolation?: Isolation,
  ): Promise<{ output: string; failure?: string }> {
    try {
      const {
        command: [file, ...args],
        options,
      } = this.confine({ ...what, cwd: '/', writable: [] }, isolation);
      const { stdout } = await execa(file!, args, {
        ...options,
        extendEnv: false,
        stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
        timeout: PROBE_TIMEOUT_MS,
        maxBuffer: 1024 * 1024,
      });
      return { output: stdout };
    } catch (error) {
      const { stderr, message } = error as Error & { stderr?: string };
      return { output: '', failure: (stderr || message).slice(0, 300) };
    }
  }
}
