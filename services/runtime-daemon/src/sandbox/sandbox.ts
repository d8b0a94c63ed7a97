import { chmodSync, existsSync, mkdirSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Isolation, SandboxPolicy } from '@retinue/contracts';
import { defaultHome, programPath, programsDirectory, type Profile } from '@retinue/home';
import { execa } from 'execa';
import { Limits } from '../limits/limits.js';
import { tryNetwork } from '../network/namespace.js';
import { layoutOf } from '../provisions/layout.js';
import { sumOfFiles, type Files } from '../provisions/provision.js';
import type { DaemonSettings } from '../settings.js';
import { follow, isWithin } from '../system/paths.js';
import { shellQuoted } from '../system/shell.js';
import { closedAncestor, mayOpen, toolUser, type ToolUser } from '../system/tool-user.js';
import { bubblewrap } from './bubblewrap.js';
import { unconfined, type Command, type Confinement, type Spawnable } from './confinement.js';
import { allowedFiles, policyFor, readAllowances, type Allowances, type PolicyOrder } from './policy.js';
import { remedyFor } from './remedies.js';
import { seatbelt } from './seatbelt.js';
import { SystemFiles } from './system-files.js';

const PROBE_TIMEOUT_MS = 10_000;

/** A command and its files. With nothing more it has no network, and an empty home and `/tmp` that go with it. */
export interface Confined extends Command, Files, Partial<Pick<Confinement, 'home' | 'network'>> {
  /** The directory that is to be its `/tmp`. */
  temporary?: string;
  /** It sees all of the machine but Retinue's own directories. */
  isTrusted?: boolean;
}

/** How tools run on this computer: where, as whom, and what every sandbox is built from. */
export class Sandbox {
  readonly user: ToolUser;
  /** The real path of that user's home. */
  readonly homePlace: string;
  /** Holds a directory per conversation. */
  readonly workRoot: string;
  /** Holds `retinue`, for every run's PATH. */
  readonly binDirectory: string;
  /** Holds a note of each live process, and of what was put on disk for it. */
  readonly manifests: string;
  /** Marks this daemon's directories, among those of others that share `workRoot`. */
  readonly owner: string;
  /** The machine owner's additions to the variables that tools inherit. */
  readonly passedEnv: string[];
  readonly allowances: Allowances;
  isolation: Isolation = 'unavailable';
  /** Why isolation is unavailable, and how to mend that. */
  problem?: string;
  /** Why programs that ignore proxy settings cannot reach every public port, if they cannot. */
  opaqueNetwork?: string;
  /** Retinue's own directories, which no run sees. */
  readonly hidden: string[];
  private readonly readable: string[];
  private readonly limits: Limits;
  readonly system: SystemFiles;

  constructor(
    readonly settings: DaemonSettings,
    profile: Profile,
  ) {
    mkdirSync(settings.workspaces_root, { recursive: true, mode: 0o711 });
    this.workRoot = realpathSync(resolve(settings.workspaces_root));
    this.user = toolUser(settings.daemon_run_as, join(this.workRoot, '.home'));
    this.homePlace = follow(this.user.home)?.real ?? this.user.home;
    this.binDirectory = join(this.workRoot, '.bin');
    this.manifests = profile.path('daemon', 'processes');
    this.owner = `${profile.enrolment()?.daemon_id} ${profile.directory}`;
    this.passedEnv = settings.daemon_pass_env.split(/[\s,]+/).filter(Boolean);
    this.system = new SystemFiles(profile.path('daemon', 'sandbox'), this.user);
    this.limits = new Limits(settings);
    // The default home too: it is where `retinue` looks for a sign-in when its environment is cleared.
    this.hidden = [this.workRoot, profile.home, defaultHome()].flatMap((path) => follow(path)?.real ?? []);
    this.allowances = readAllowances(settings, this.hidden);
    // Node with its npm and npx, which a version manager keeps in the daemon's home.
    const nodeBin = dirname(realpathSync(process.execPath));
    this.readable = [
      this.binDirectory,
      programsDirectory(),
      // It says that those programs are modules.
      join(programsDirectory(), '../package.json'),
      nodeBin,
      join(nodeBin, '../lib/node_modules'),
    ];
    this.installCli();
  }

  policyFor(order: PolicyOrder): SandboxPolicy {
    return policyFor(order, this.allowances, this.settings);
  }

  /** Tries the isolation that the settings ask for, unless it is known to work. */
  async verify(): Promise<void> {
    if (this.isolation !== 'unavailable') return;
    const native = process.platform === 'darwin' ? 'sandbox-exec' : 'bubblewrap';
    const isolation = this.settings.daemon_isolation === 'none' ? 'none' : native;
    const run = async (network?: Confined['network']) =>
      (await this.probe({ command: ['/bin/sh', '-c', ':'], env: { HOME: this.user.home }, network }, { isolation }))
        .failure;
    let failure = await run();
    if (isolation === 'sandbox-exec') this.opaqueNetwork = 'macOS cannot give a run a network of its own.';
    if (isolation === 'bubblewrap' && !failure) {
      this.opaqueNetwork = await tryNetwork(true, run);
      if (this.opaqueNetwork) failure = await tryNetwork(false, run);
    }
    this.isolation = failure ? 'unavailable' : isolation;
    this.problem = failure && remedyFor(failure);
  }

  /** Adds what every run is kept from, and what every run needs to see. */
  confine(confined: Confined, isolation = this.isolation): Spawnable {
    const { user, homePlace, system } = this;
    if (isolation === 'none') return unconfined(user, confined);
    const { home, temporary, isTrusted, network = 'none' } = confined;
    const hasNames = isolation === 'bubblewrap' && typeof network === 'object';
    const given = sumOfFiles([
      { readable: this.readable, hidden: this.hidden, views: hasNames ? system.nameService() : [] },
      confined,
    ]);
    const layout = isTrusted
      ? layoutOf(sumOfFiles([given, this.wholeMachine(given)]))
      : layoutOf(
          sumOfFiles([
            given,
            system.files,
            {
              // The home's own path may pass through links, which are kept.
              readable: [user.home],
              views: [
                ...(home ? [{ source: home.path, place: homePlace, isWritable: true }] : []),
                ...(temporary ? ['/tmp', '/var/tmp'] : []).map((place) => ({
                  source: temporary!,
                  place,
                  isWritable: true,
                })),
              ],
            },
          ]),
          [homePlace, '/tmp'],
        );
    const { emptyFile, filterFile } = system;
    const maxProcesses = this.settings.daemon_run_max_processes;
    const confinement = { ...confined, user, layout, homePlace, network, emptyFile, filterFile, maxProcesses };
    const spawnable = isolation === 'sandbox-exec' ? seatbelt(confinement) : bubblewrap(confinement);
    return { ...spawnable, layout, watch: this.limits.watchFor(layout, spawnable.namespace !== undefined) };
  }

  /** Whether the tools' user may read this file, wherever its links lead, and it is not Retinue's own. */
  mayRead(path: string): boolean {
    const { user } = this;
    const real = realpathSync(path);
    const stats = statSync(real);
    if (user.isOther && isWithin(real, user.home) && stats.uid === user.uid) return true;
    const isPermitted = !user.isOther || mayOpen(user, stats);
    return isPermitted && !closedAncestor(user, real) && !this.hidden.some((hidden) => isWithin(real, hidden));
  }

  /** Whether a path that the owner's settings name may be shown: it is no whole home, and the user could reach it anyway. */
  mayShow(path: string): boolean {
    const real = follow(path)?.real;
    if (!real || isWithin(this.homePlace, real) || /^\/((private\/)?(home|Users|var)\/)?[^/]+$/.test(real))
      return false;
    const isOwn = (hidden: string): boolean =>
      isWithin(real, hidden) && !(isWithin(real, this.homePlace) && isWithin(this.homePlace, hidden));
    return !this.hidden.some(isOwn) && (isWithin(real, this.homePlace) || !closedAncestor(this.user, real));
  }

  /** Runs a short command in a sandbox, and returns what it printed. */
  async probe(
    what: Omit<Confined, 'cwd'>,
    { isolation, timeoutMs = PROBE_TIMEOUT_MS }: { isolation?: Isolation; timeoutMs?: number } = {},
  ): Promise<{ output: string; failure?: string }> {
    try {
      // A tool's wrapper may need what the owner allows.
      const files = sumOfFiles([what, allowedFiles(this.allowances.paths, this.homePlace)]);
      return { output: await outputOf(this.confine({ ...what, ...files, cwd: '/' }, isolation), timeoutMs) };
    } catch (error) {
      const { stderr, message } = error as Error & { stderr?: string };
      return { output: '', failure: (stderr || message).slice(0, 300) };
    }
  }

  /** Another user cannot pass through root's home to the files that it is given, so that is covered. */
  private wholeMachine({ readable, writable }: Required<Files>): Files {
    const closed = [...readable, ...writable].flatMap((path) =>
      existsSync(path) ? (closedAncestor(this.user, path) ?? []) : [],
    );
    return { writable: ['/', this.user.home], hidden: closed };
  }

  private installCli(): void {
    mkdirSync(this.binDirectory, { recursive: true });
    const path = join(this.binDirectory, 'retinue');
    writeFileSync(path, `#!/bin/sh\nexec ${[process.execPath, programPath('cli')].map(shellQuoted).join(' ')} "$@"\n`);
    for (const made of [this.binDirectory, path]) chmodSync(made, 0o755);
  }
}

/** Runs a short command to its end. Rejects if it fails. */
async function outputOf(
  { command: [file, ...args], options, namespace }: Spawnable,
  timeoutMs: number,
): Promise<string> {
  const script = Buffer.from((await namespace?.script) ?? '');
  const { stdout } = await execa(file!, args, {
    ...options,
    extendEnv: false,
    stdio: [script, 'pipe', 'pipe', 'pipe', namespace ? new Uint8Array() : 'ignore'],
    timeout: timeoutMs,
    maxBuffer: 1024 * 1024,
  });
  return stdout;
}
