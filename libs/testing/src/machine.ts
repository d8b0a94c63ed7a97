import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { allPages, type Client } from '@retinue/client';
import type { Runtime } from '@retinue/contracts';
import { until } from '@retinue/flow';
import { Profile } from '@retinue/home';
import { isRoot } from '@retinue/processes';
import { packageCache } from '@retinue/system-packages';
import { execa, type Options } from 'execa';
import which from 'which';
import { built } from './paths.js';
import { Program } from './program.js';

/** All that a test machine has on its PATH, so that it can find no coding tool but the one it is given. */
const UTILITIES =
  'sh bash env cat ls id grep sleep mkdir rm chown uname git tr bwrap postgres redis-server nats-server'.split(' ');

export type Env = Record<string, string | undefined>;

/** A computer as Retinue sees one: a home, a PATH and an environment of its own. */
export class TestMachine {
  readonly env: Env;
  readonly profile: Profile;
  daemon?: Program;
  /** The runtime of the tool it was given, once its daemon has started. */
  runtime!: Runtime;

  constructor(
    readonly home: string,
    env: Env = {},
  ) {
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
      RETINUE_DAEMON_RUN_AS: isRoot() ? 'nobody' : undefined,
      ...env,
    };
    this.profile = new Profile(undefined, join(home, '.retinue'));
  }

  installTool(command: string, path: string): void {
    const link = join(this.env.PATH!, command);
    rmSync(link, { force: true });
    symlinkSync(path, link);
  }

  /** Runs `retinue` here. It never throws: the exit code is part of the result. */
  async cli(args: string[], options: Pick<Options, 'input' | 'stdio' | 'cwd'> & { env?: Env } = {}) {
    const env = { ...this.env, ...options.env };
    const result = await execa(process.execPath, [built('cli'), ...args], {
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
    return new Program([built('cli'), ...args], { ...this.env, ...env });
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
}
