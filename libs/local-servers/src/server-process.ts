import { closeSync, fstatSync, openSync, readFileSync } from 'node:fs';
import { until } from '@retinue/flow';
import { PidFile } from '@retinue/processes';
import type { Program } from '@retinue/system-packages';
import { execa, type Options } from 'execa';

export interface ServerLaunch {
  program: Program;
  args: string[];
  /** What its log says once it serves. */
  readyWhen: RegExp;
  options?: Pick<Options, 'uid' | 'gid'>;
  /** Handed to it as descriptor 3. */
  descriptor?: number;
}

/** One of the servers that Retinue runs for itself, with its log and pid file at `<base>.log` and `<base>.pid`. */
export class ServerProcess {
  readonly pidFile: PidFile;
  private readonly logPath: string;
  private stopping = false;
  /** Resolves, with an explanation, if the server ends without being asked to. */
  crashed = new Promise<string>(() => undefined);

  constructor(
    readonly name: string,
    base: string,
    private readonly stopSignal: NodeJS.Signals = 'SIGTERM',
  ) {
    this.pidFile = new PidFile(`${base}.pid`);
    this.logPath = `${base}.log`;
  }

  async start({ program, args, readyWhen, options, descriptor }: ServerLaunch): Promise<void> {
    this.stopping = false;
    const log = openSync(this.logPath, 'a', 0o600);
    const logStart = fstatSync(log).size;
    const logged = (): string => readFileSync(this.logPath).subarray(logStart).toString();
    // In a group of its own, so that Ctrl-C reaches it only after the services that use it have stopped.
    const child = execa(program.path, args, {
      ...options,
      cwd: '/',
      env: { ...program.env, LC_ALL: 'C' },
      extendEnv: false,
      stdio: ['ignore', log, log, descriptor ?? 'ignore'] as Options['stdio'],
      detached: true,
      reject: false,
    });
    closeSync(log);
    child.unref();
    if (child.pid) this.pidFile.claim(child.pid);

    let failure: string | undefined;
    this.crashed = new Promise((resolve) => {
      void child.then(({ shortMessage }) => {
        if (this.stopping) return;
        failure = `${this.name} stopped: ${logged().trim().split('\n').slice(-3).join('\n') || shortMessage}\nIts log is ${this.logPath}.`;
        resolve(failure);
      });
    });
    await until(`${this.name} to start (see ${this.logPath})`, () => failure ?? readyWhen.test(logged()), 120_000);
    if (failure) throw new Error(failure);
  }

  /** Also ends one that an earlier, killed, run left behind. */
  async stop(signal = this.stopSignal): Promise<void> {
    this.stopping = true;
    await this.pidFile.stop(signal);
  }
}
