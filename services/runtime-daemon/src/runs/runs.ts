import type { Dispatch, Downlink } from '@retinue/contracts';
import type { DaemonDetails } from '@retinue/home';
import { continueTrace } from '@retinue/observability';
import { hashToken } from '@retinue/secrets';
import { Counter, Gauge } from 'prom-client';
import { killProcessesOf } from '../processes/tool-process.js';
import { PlacedFiles } from '../sandbox/placed-files.js';
import { LentSignIn } from '../sign-ins/lent-sign-in.js';
import type { RunContext } from './run-context.js';
import { Run } from './run.js';
import { failure } from './supervisor.js';

const runsActive = new Gauge({ name: 'retinue_daemon_runs_active', help: 'Runs in progress on this machine.' });
const runsEnded = new Counter({
  name: 'retinue_daemon_runs_total',
  help: 'Runs that ended on this machine.',
  labelNames: ['status'],
});

/** The runs in progress on this machine. */
export class Runs {
  private readonly active = new Map<string, Run>();

  constructor(private readonly context: RunContext) {}

  get count(): number {
    return this.active.size;
  }

  list(): DaemonDetails['runs'] {
    return [...this.active.values()].map(({ dispatch: { task_id, agent_name } }) => ({ task_id, agent_name }));
  }

  hasIn(conversationId: string): boolean {
    return [...this.active.values()].some(({ dispatch }) => dispatch.conversation_id === conversationId);
  }

  has(taskId: string): boolean {
    return this.active.has(taskId);
  }

  /** A warm process holds the token of the run that started it, which each later dispatch names by its hash. */
  holding(token: string): Run | undefined {
    const hash = hashToken(token);
    return [...this.active.values()].findLast(
      ({ dispatch, interruption }) =>
        !interruption && (hash.equals(hashToken(dispatch.token)) || hash.toString('hex') === dispatch.warm_token_hash),
    );
  }

  /** Stops what an earlier daemon left running, and only then reports those runs, so no retry overlaps them. */
  async recover(): Promise<void> {
    const { outbox, machine, log } = this.context;
    const leftBehind = PlacedFiles.leftBehind(machine.sandbox);
    for (const { processId } of leftBehind) await killProcessesOf(processId);
    LentSignIn.recover(machine.sandbox);
    for (const placed of leftBehind)
      await placed.remove().catch((err: unknown) => log.warn({ err }, "a process's files were left behind"));
    for (const task_id of await outbox.reopen()) {
      outbox.end(task_id, failure('runtime_recovery', 'The daemon restarted before this run could end.'));
      log.warn({ task_id }, 'recovered an interrupted run');
    }
  }

  /** A repeated dispatch is passed over. */
  start(dispatch: Dispatch): void {
    const { outbox, log } = this.context;
    const { task_id, agent_id, provider, conversation_id } = dispatch;
    if (!outbox.open(task_id)) return;
    const previous = [...this.active.values()].findLast((run) => run.dispatch.conversation_id === conversation_id);
    const span = continueTrace(dispatch.traceparent, 'run', { kind: 'consumer' });
    const run = new Run(dispatch, this.context, previous);
    this.active.set(task_id, run);
    runsActive.inc();
    log.info({ task_id, agent_id, provider }, 'run started');
    void run.done.then(({ status, failure_reason }) => {
      this.active.delete(task_id);
      runsActive.dec();
      runsEnded.inc({ status });
      span?.end({
        'retinue.task.id': task_id,
        'retinue.tool': provider,
        'retinue.task.status': status,
        'error.type': failure_reason,
      });
      log.info({ task_id, status, failure_reason }, 'run ended');
    });
  }

  /** A cancel can overtake its dispatch. The task then ends here and now, and the dispatch is passed over. */
  cancel(taskId: string): void {
    const { outbox } = this.context;
    if (outbox.open(taskId)) outbox.end(taskId, { status: 'cancelled' });
    else this.disown(taskId);
  }

  acknowledge(ack: Downlink['ack']): void {
    this.active.get(ack.task_id)?.acknowledge(ack);
  }

  disown(taskId: string): void {
    this.active.get(taskId)?.interrupt({ status: 'cancelled' });
  }

  /** The server gives a run up after its grace period. It is stopped early enough to be gone by then. */
  enforceGrace(silentMs: number): void {
    for (const run of this.active.values()) {
      const { grace_ms } = run.dispatch;
      const margin = Math.min(grace_ms / 4, this.context.settings.daemon_stop_grace + 5_000);
      if (silentMs > grace_ms - margin)
        run.interrupt(failure('runtime_offline', 'The machine lost the server for too long, and stopped the run.'));
    }
  }

  /** Resolves when none is left, counting those that start meanwhile. */
  async finished(): Promise<void> {
    while (this.active.size > 0) await Promise.all([...this.active.values()].map(({ done }) => done));
  }

  async stopAll(): Promise<void> {
    for (const run of this.active.values())
      run.interrupt(failure('runtime_recovery', 'The daemon was stopped during this run.'));
    await this.finished();
    await this.context.pool.close();
  }
}
