import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { settlesWithin, until } from '@retinue/flow';
import { RUN_MARKER } from '@retinue/home';
import { countInNamespace, inspect, processesWith, processTree, signal, type ListedProcess } from '@retinue/processes';
import { execa } from 'execa';
import type { Breach } from '../limits/watch.js';
import type { Spawnable } from '../sandbox/confinement.js';
import { INPUT_DESCRIPTOR } from '../system/shell.js';

/** Enough that masking sees a whole secret, of the largest size allowed, before the tail is cut from it. */
const STDERR_KEPT_BYTES = 256 * 1024;
/** A process that escaped could hold the pipes open for ever. */
const DRAIN_MS = 1_000;
/** To list more than this many processes would hold up the daemon's other runs. */
const CROWD = 256;

export interface Exit {
  code: number | null;
  signal: string | null;
  /** Why it could not be started. */
  error?: NodeJS.ErrnoException;
}

/** Kills whatever carries this task's marker, with its process group, and waits until none is left. */
export async function killProcessesOf(taskId: string): Promise<void> {
  const ownGroup = inspect(process.pid)?.group;
  await until(`the processes of task ${taskId} to end`, () => {
    const survivors = processesWith(RUN_MARKER, taskId);
    for (const pid of survivors) {
      const group = inspect(pid)?.group;
      if (group && group > 1 && group !== ownGroup) signal(-group, 'SIGKILL');
      signal(pid, 'SIGKILL');
    }
    return survivors.length === 0;
  });
}

export type Output = Record<'stdout' | 'stderr', (chunk: Buffer) => void>;

/** A tool's process and all that it starts. */
export class ToolProcess {
  readonly exited: Promise<Exit>;
  private readonly child;
  readonly input: Writable;
  private readonly hasNamespace: boolean;
  /** The process whose group the tool is in. In a namespace, all the others end with it. */
  private readonly leader: Promise<number | undefined>;
  private readonly outputEnded: Promise<unknown>;
  private stderrTail = Buffer.alloc(0);
  hasExited = false;
  /** Known once the tool has started, if it has a namespace. Orphans become its children. */
  namespaceLeader?: number;
  /** The limit for which it was ended, if it was. */
  breach?: Breach;
  private hasPrinted = false;

  constructor(
    { command: [file, ...args], options, namespace, watch }: Spawnable,
    private readonly taskId: string,
    output: Output,
  ) {
    this.hasNamespace = namespace !== undefined;
    const extra = namespace ? 'pipe' : 'ignore';
    const child = execa(file!, args, {
      ...options,
      extendEnv: false,
      stdio: ['pipe', 'pipe', 'pipe', extra, extra],
      encoding: 'buffer',
      buffer: false,
      detached: true,
      reject: false,
    });
    this.input = namespace ? (child.stdio[INPUT_DESCRIPTOR] as unknown as Writable) : child.stdin;
    this.child = child;
    // execa's own promise also waits for the pipes, which a grandchild may be holding.
    this.exited = new Promise<Exit>((resolve) => {
      child.on('exit', (code, name) => resolve({ code, signal: name }));
      void child.then(({ cause }) => resolve({ code: null, signal: null, error: cause as NodeJS.ErrnoException }));
    }).finally(() => (this.hasExited = true));

    child.stdout.on('data', (chunk: Buffer) => {
      this.hasPrinted = true;
      output.stdout(chunk);
    });
    child.stderr.on('data', (chunk: Buffer) => {
      this.stderrTail = Buffer.concat([this.stderrTail, chunk]).subarray(-STDERR_KEPT_BYTES);
      output.stderr(chunk);
    });
    this.outputEnded = Promise.allSettled([once(child.stdout, 'close'), once(child.stderr, 'close')]);
    this.leader = namespace
      ? namespaceLeader(child.stdio[3] as Readable).then((pid) => (this.namespaceLeader = pid))
      : Promise.resolve(child.pid);
    void namespace?.script.then((script) => child.stdin.writable && child.stdin.end(script));
    void this.leader.then(async (leader) => {
      if (!watch || !leader || this.hasExited) return;
      await this.exited.finally(watch(leader, (breach) => this.endFor(breach, leader)));
    });
  }

  /** For a reader that must be able to hold the process back. */
  get output(): Readable {
    return this.child.stdout;
  }

  /** It ends with the limit that the tool passed, if it did, so that whoever quotes it says why it ended. */
  get stderr(): string {
    return this.stderrTail.toString() + (this.breach ? `\n${this.breach.message}` : '');
  }

  get isCrowded(): boolean {
    return this.namespaceLeader !== undefined && countInNamespace(this.namespaceLeader) > CROWD;
  }

  /** A broken pipe is a symptom, and is not reported: the tool's own error says more. */
  send(line: string): void {
    if (this.input.writable) this.input.write(line);
  }

  closeInput(lastText = ''): void {
    if (this.input.writable) this.input.end(lastText);
  }

  /** What one turn printed there says nothing of the next. */
  forgetStderr(): void {
    this.stderrTail = Buffer.alloc(0);
  }

  /** The tool's live processes, parents first. Without a namespace, orphans are known by the marker that they carry. */
  members(): ListedProcess[] {
    if (this.hasExited) return [];
    if (!this.hasNamespace) return processTree([this.child.pid!, ...processesWith(RUN_MARKER, this.taskId)]);
    // Bubblewrap itself is the one outside.
    const inside = this.namespaceLeader && countInNamespace(this.namespaceLeader);
    return processTree([this.child.pid!], inside ? inside + 1 : undefined);
  }

  /** Asks the tool to end, then kills all that is left. When this resolves no process remains and all output is read. */
  async stop(graceMs: number): Promise<void> {
    this.closeInput();
    const leader = (await settlesWithin(this.leader, DRAIN_MS)) ? await this.leader : undefined;
    // A tool that has printed nothing has nothing to save, and may not even be in its group yet.
    if (leader && !this.hasExited && this.hasPrinted) {
      signal(-leader, 'SIGTERM');
      await settlesWithin(this.exited, graceMs);
    }
    if (leader && this.hasNamespace) {
      if (inspect(leader)) signal(leader, 'SIGKILL');
      await until("the run's namespace to end", () => !inspect(leader));
    } else {
      if (this.child.pid) signal(-this.child.pid, 'SIGKILL');
      await killProcessesOf(this.taskId);
    }
    await this.exited;
    if (await settlesWithin(this.outputEnded, DRAIN_MS)) return;
    for (const stream of this.child.stdio) stream?.destroy();
  }

  /** There is no grace, in which it would go on taking what the others need. */
  private endFor(breach: Breach, leader: number): void {
    this.breach = breach;
    // Without a namespace they are listed first, as their parents' deaths would hide them.
    const others = this.hasNamespace ? [] : this.members().map(({ pid }) => pid);
    for (const pid of [this.hasNamespace ? leader : -leader, ...others]) signal(pid, 'SIGKILL');
  }
}

async function namespaceLeader(info: Readable): Promise<number | undefined> {
  const pid = /"child-pid": *(\d+)/.exec(await text(info).catch(() => ''))?.[1];
  return pid ? Number(pid) : undefined;
}
