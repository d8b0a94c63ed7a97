import { chownSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { allPages, type Client } from '@retinue/client';
import type { Runtime } from '@retinue/contracts';
import { until } from '@retinue/flow';
import type { Rig } from '@retinue/harnesses/rigs/index';
import { Profile } from '@retinue/home';
import { isRoot, lookUpUser, type SystemUser } from '@retinue/processes';
import { packageCache } from '@retinue/system-packages';
import { execa, execaSync, type Options } from 'execa';
import which from 'which';
import { built } from './paths.js';
import { Program } from './program.js';
import { programsOf } from './real-tools.js';
import type { ScriptedModel } from './scripted-model.js';

/** All that a test machine has on its PATH, so that it can find no coding tool but the one it is given. */
const UTILITIES =
  'sh bash env cat ls id grep sleep mkdir rm chown uname git tr dirname head sed which ps pgrep bwrap postgres redis-server nats-server'.split(
    ' ',
  );

export type Env = Record<string, string | undefined>;

/** Whose daemon it is: root's, which starts tools as `nobody`, or an ordinary user's. Only root can have either. */
export type Account = 'root' | 'ordinary';

/** An account that every Debian system has, and that is not `nobody`: in a user namespace root's files seem to be that one's. */
const ORDINARY_USER = 'games';

/** A computer as Retinue sees one: a home, a PATH and an environment of its own. */
export class TestMachine {
  readonly env: Env;
  readonly profile: Profile;
  daemon?: Program;
  /** Set if its programs do not run as the tests' own user. */
  readonly daemonUser?: SystemUser;
  private readonly hasOtherToolUser: boolean;
  /** The runtime of the tool it was given, once its daemon has started. */
  runtime!: Runtime;

  constructor(
    readonly home: string,
    env: Env = {},
    account: Account = 'root',
  ) {
    this.daemonUser = isRoot() && account === 'ordinary' ? lookUpUser(ORDINARY_USER) : undefined;
    this.hasOtherToolUser = isRoot() && !this.daemonUser;
    const bin = `${home}-bin`;
    mkdirSync(home, { mode: 0o700 });
    mkdirSync(bin);
    symlinkSync(process.execPath, join(bin, 'node'));
    for (const name of UTILITIES) {
      const path = which.sync(name, { nothrow: true });
      if (path) symlinkSync(path, join(bin, name));
    }
    this.env = {
      HOME: home,
      PATH: bin,
      RETINUE_CACHE: packageCache(),
      RETINUE_DAEMON_RUN_AS: this.hasOtherToolUser ? 'nobody' : undefined,
      ...env,
    };
    this.profile = new Profile(undefined, join(home, '.retinue'));
  }

  installTool(command: string, path: string): void {
    const link = join(this.env.PATH!, command);
    rmSync(link, { force: true });
    symlinkSync(path, link);
  }

  /** The home of the user that tools run as. */
  get toolHome(): string {
    return this.hasOtherToolUser
      ? join(this.env.RETINUE_WORKSPACES_ROOT ?? join(this.home, 'retinue_workspaces'), '.home')
      : this.home;
  }

  /** Writes a file in that home, as that user's own. An object is written as JSON. */
  writeToolFile(name: string, content: string | object): void {
    const path = join(this.toolHome, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
    const user = this.hasOtherToolUser ? lookUpUser('nobody') : this.daemonUser;
    for (let made = path; user && made.startsWith(this.toolHome); made = dirname(made))
      chownSync(made, user.uid, user.gid);
  }

  /** Installs the tool, and points it at the model with its telemetry and updates off. */
  installRig(rig: Rig, model: ScriptedModel): void {
    const { env, files = {} } = rig.configure(model.url);
    for (const [name, path] of Object.entries(programsOf(rig))) this.installTool(name, path);
    for (const [name, content] of Object.entries(files)) this.writeToolFile(name, content);
    Object.assign(this.env, { DO_NOT_TRACK: '1', ...env, ...this.env });
    if (rig.passEnv) this.env.RETINUE_DAEMON_PASS_ENV += `,${rig.passEnv}`;
  }

  /** Runs `retinue` here. It never throws: the exit code is part of the result. */
  async cli(args: string[], options: Pick<Options, 'input' | 'stdio' | 'cwd'> & { env?: Env } = {}) {
    const env = { ...this.env, ...options.env };
    const result = await execa(process.execPath, [built('cli'), ...args], {
      ...this.asDaemonUser(),
      ...options,
      env,
      extendEnv: false,
      reject: false,
    });
    const [stdout, stderr] = [result.stdout, result.stderr].map((text) => (typeof text === 'string' ? text : '')) as [
      string,
      string,
    ];
    const json = (): unknown => {
      if (!stdout) throw new Error(`retinue ${args.join(' ')} printed nothing. It said: ${stderr}`);
      return JSON.parse(stdout);
    };
    return { exitCode: result.exitCode, stdout, stderr, json };
  }

  /** Starts `retinue` here, for a command that keeps running. */
  launch(args: string[], env: Env = {}): Program {
    return new Program([built('cli'), ...args], { ...this.env, ...env }, this.asDaemonUser());
  }

  /** Returns once the daemon has recovered its earlier runs and begun to dial. */
  async startDaemon(env: Env = {}): Promise<void> {
    this.daemon = this.launch(['daemon', 'start', '--foreground'], env);
    await this.daemon.prints(/"msg":"ready"/);
  }

  async untilRuntimeIs(status: Runtime['status'], api: Client): Promise<void> {
    const machineId = this.profile.enrolment()?.machine_id;
    this.runtime = await until(`the runtime to be ${status}`, async () =>
      (await allPages(api.listRuntimes)).find(
        (runtime) => runtime.machine_id === machineId && runtime.status === status,
      ),
    );
  }

  /** What the tests have written in the home becomes that user's first. */
  private asDaemonUser(): { uid: number; gid: number } | undefined {
    if (!this.daemonUser) return undefined;
    const { uid, gid } = this.daemonUser;
    execaSync('chown', ['-Rh', `${uid}:${gid}`, this.home], { reject: false });
    return { uid, gid };
  }
}
