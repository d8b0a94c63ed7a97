import { until } from '@retinue/flow';
import { execa } from 'execa';

/** One of Retinue's built programs, as a child process with only the given environment. */
export class Program {
  /** All that it has printed. */
  output = '';
  readonly exited: Promise<{ exitCode?: number }>;
  private readonly child;

  constructor(args: string[], env: Record<string, string | undefined>, user?: { uid: number; gid: number }) {
    this.child = execa(process.execPath, args, {
      uid: user?.uid,
      gid: user?.gid,
      env,
      extendEnv: false,
      stdin: 'ignore',
      buffer: false,
      reject: false,
    });
    this.exited = this.child;
    for (const stream of [this.child.stdout, this.child.stderr])
      stream.setEncoding('utf8').on('data', (text: string) => (this.output += text));
  }

  get pid(): number {
    return this.child.pid!;
  }

  get isRunning(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  /** Waits for it to print something, and returns the pattern's first group. */
  async prints(pattern: RegExp): Promise<string> {
    const match = await until(`output matching ${pattern}`, () => pattern.exec(this.output) ?? !this.isRunning, 60_000);
    if (match === true) throw new Error(`The program ended before it printed ${pattern}:\n${this.output}`);
    return match[1] ?? match[0];
  }

  /** Returns the exit code. */
  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | undefined> {
    if (this.isRunning) process.kill(this.pid, signal);
    return (await this.exited).exitCode;
  }
}
