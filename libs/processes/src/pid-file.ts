import { linkSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { until } from '@retinue/flow';
import { inspect, signal } from './inspect.js';

export interface RecordedProcess {
  pid: number;
  startedAt: string;
  /** The process serves its probes on this port, if it has any. */
  port?: number;
}

const isRunning = ({ pid, startedAt }: RecordedProcess): boolean => pid > 0 && inspect(pid)?.startedAt === startedAt;

/** Names the one process that does a job. A file left by a process that has ended counts for nothing. */
export class PidFile {
  constructor(private readonly path: string) {}

  running(): RecordedProcess | undefined {
    try {
      const recorded = JSON.parse(readFileSync(this.path, 'utf8')) as RecordedProcess;
      return isRunning(recorded) ? recorded : undefined;
    } catch {
      return undefined;
    }
  }

  /** Returns false if a running process holds the file. */
  claim(pid = process.pid, port?: number): boolean {
    if (this.running()) return false;
    const draft = `${this.path}.${process.pid}`;
    rmSync(this.path, { force: true });
    writeFileSync(draft, JSON.stringify({ pid, startedAt: inspect(pid)?.startedAt ?? '', port }));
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
}
