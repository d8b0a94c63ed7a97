import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { settlesWithin, until } from '@retinue/flow';
import { RUN_MARKER } from '@retinue/home';
import { inspect, processesWith, processTree, signal, type ListedProcess } from '@retinue/processes';
import { execa } from 'execa';
import type { Spawnable } from '../sandbox/confinement.js';
import { INPUT_DESCRIPTOR } from '../sandbox/shell.js';

/** Enough that masking sees a whole secret, of the largest size allowed, before the tail is cut from it. */
const STDERR_KEPT_BYTES = 256 * 1024;
/** A process that escaped could hold the pipes open for ever. */
const DRAIN_MS = 1_000;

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

type Output = Record<'stdout' | 'stderr', (chunk: Buffer) => void>;

/** A tool's process and all that it starts. */
export class ToolProcess {
  readonly exited: Promise<Exit>;
  private readonly child;
  private readonly input: Writable;
  private readonly hasNamespace: boolean;
  /** The process whose group the tool is in. In a namespace, all the others end with it. */
  private readonly leader: Promise<number | undefined>;
  private readonly outputEnded: Promise<unknown>;
  private stderrTail = Buffer.alloc(0);
  hasExited = false;
  /** Known once the tool has started, if it has a namespace. Orphans become its children. */
  namespaceLeader?: number;
  private hasPrinted = false;

  constructor(
    { command: [file, ...args], options, namespace }: Spawnable,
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
  }

  get stderr(): string {
    return this.stderrTail.toString();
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
    return processTree([this.child.pid!, ...(this.hasNamespace ? [] : processesWith(RUN_MARKER, this.taskId))]);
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
}

async function namespaceLeader(info: Readable): Promise<number | undefined> {
  const pid = /"child-pid": *(\d+)/.exec(await text(info).catch(() => ''))?.[1];
  return pid ? Number(pid) : undefined;
}
