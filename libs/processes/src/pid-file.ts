import { existsSync, linkSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { until } from '@retinue/flow';
import { inspect, signal } from './inspect.js';

export interface RecordedProcess {
  pid: number;
  startedAt: string;
  /** The process serves its probes on this port, if it has any. */
  port?: number;
  /** The file was written at this real path. Earlier releases did not note it. */
  path?: string;
}

const isRunning = ({ pid, startedAt }: RecordedProcess): boolean => pid > 0 && inspect(pid)?.startedAt === startedAt;

/** Names the one process that does a job. A file left by a process that has ended counts for nothing, and nor does a copy. */
export class PidFile {
  constructor(private readonly path: string) {}

  running(): RecordedProcess | undefined {
    const recorded = this.read();
    return recorded && !this.isCopy(recorded) && isRunning(recorded) ? recorded : undefined;
  }

  /** If this file is a copy, says where the original is, and whether the process that it names still runs. */
  original(): { path: string; isRunning: boolean } | undefined {
    const recorded = this.read();
    return recorded && this.isCopy(recorded) ? { path: recorded.path!, isRunning: isRunning(recorded) } : undefined;
  }

  /** Returns false if a running process holds the file. */
  claim(pid = process.pid, port?: number): boolean {
    if (this.running()) return false;
    const draft = `${this.path}.${process.pid}`;
    rmSync(this.path, { force: true });
    const recorded: RecordedProcess = { pid, startedAt: inspect(pid)?.startedAt ?? '', port, path: this.realPath };
    writeFileSync(draft, JSON.stringify(recorded));
    try {
      // A link appears whole, and fails if another process got there first.
      linkSync(draft, this.path);
      return true;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
      throw error;
    } finally {
      rmSync(draft);
    }
  }

  /** Ends the process, by force if it takes too long. Returns false if it was not running. */
  async stop(gently: NodeJS.Signals = 'SIGTERM', patienceMs = 30_000): Promise<boolean> {
    const recorded = this.running();
    if (!recorded) return false;
    const ended = (timeoutMs?: number) =>
      until(`process ${recorded.pid} to end`, () => !isRunning(recorded), timeoutMs);
    signal(recorded.pid, gently);
    await ended(patienceMs).catch(() => {
      signal(recorded.pid, 'SIGKILL');
      return ended();
    });
    return true;
  }

  private get realPath(): string {
    return join(realpathSync(dirname(this.path)), basename(this.path));
  }

  /** A file that was moved has left no original, and still counts. */
  private isCopy({ path }: RecordedProcess): boolean {
    return path !== undefined && existsSync(path) && realpathSync(path) !== this.realPath;
  }

  private read(): RecordedProcess | undefined {
    try {
      return JSON.parse(readFileSync(this.path, 'utf8')) as RecordedProcess;
    } catch {
      return undefined;
    }
  }
}
