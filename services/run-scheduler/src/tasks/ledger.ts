import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import {
  auditedOrigin,
  isFinal,
  spentOn,
  taskChanged,
  type Actor,
  type ModelPrice,
  type Spent,
} from '@retinue/contracts';
import { Store, type Transaction } from '@retinue/store';
import { Counter } from 'prom-client';
import { addedThisMonth, addToSpending, SPENT_BEFORE_MONTH } from '../budgets/spending.js';
import { compareIds } from '../dispatch/scheduled-agents.js';
import { HAS_SPARE, startRuntimeCooldown, reroute } from '../fallbacks/choices.js';
import { cooldownCauseOf } from '../fallbacks/routes.js';
import { LiveNotes } from '../live-notes.js';
import { traceEnding } from '../task-spans.js';
import { SchedulerSettings } from '../settings.js';
import { ORIGIN, WORK_COLUMNS } from './conversations.js';
import { decideRetry, hasJustEnded, type Retry, type Step, type TaskProgress } from './progress.js';
import { contextOf, endingDetailsOf, type TaskIdentity } from './task-events.js';

const tasksEnded = new Counter({
  name: 'retinue_tasks_ended_total',
  help: 'Tasks that reached a final state.',
  labelNames: ['status', 'reason'],
});

export interface LockedTask extends TaskProgress, TaskIdentity {
  workspace_id: string;
  agent_id: string;
  conversation_id: string;
  is_erased: boolean;
  machine_id: string | null;
  boot_id: string | null;
  attempt: number;
  moves: number;
  queue_order: string;
  traceparent: string | null;
  has_fallbacks: boolean;
  /** Another of its agent's runtimes was free at pick-up. */
  had_spare: boolean;
  /** What the month's totals hold of it. */
  spent: Spent | null;
  spent_before_month: Spent | null;
  /** Its workspace's. */
  prices: ModelPrice[] | null;
}

interface Change extends Step {
  before: LockedTask;
  spent: Spent | null;
  retry?: Retry & { id: string };
}

/** A condition on the tasks `t`, with its parameters. */
export type Selection = [condition: string, parameters: unknown[]];

/** The one writer of a task's progress, from a daemon's report to an expiry. */
@Injectable()
export class Ledger extends EventEmitter<{ released: [tasks: LockedTask[]] }> {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly live: LiveNotes,
    private readonly settings: SchedulerSettings,
  ) {
    super();
  }

  /**
   * Locks the selected tasks, stores the step that `decide` gives each, and returns them as they then are.
   * Afterwards `released` names, as they were, those that gave up a slot or a place in their queue.
   */
  async advance(
    [condition, parameters]: Selection,
    decide: (task: LockedTask) => Step | undefined,
    actor?: Actor,
  ): Promise<LockedTask[]> {
    const changes: Change[] = [];
    const startedAt = Date.now();
    const tasks = await this.store.transaction(async (transaction) => {
      const locked = await transaction.query<LockedTask>(
        `SELECT id, workspace_id, agent_id, conversation_id, is_erased, machine_id, boot_id, attempt, moves, queue_order, status, holds_slot,
           records_stored, message_count, session_id, warm_token_hash, work_dir, receipt, result, error, failure_reason, usage,
           first_task_id, ${ORIGIN} AS origin, audience, originator_id, (SELECT owner_id FROM lanes WHERE agent_id = t.agent_id), (SELECT hidden FROM lanes WHERE agent_id = t.agent_id), traceparent, has_fallbacks, grace_ms IS NOT NULL AS had_spare, spent,
           ${SPENT_BEFORE_MONTH} AS spent_before_month,
           (SELECT prices FROM workspace_budgets w WHERE w.workspace_id = t.workspace_id) AS prices
         FROM tasks t WHERE ${condition} ORDER BY id FOR NO KEY UPDATE`,
        parameters,
      );
      const outcomes = locked.map((before) => {
        const step = decide(before);
        if (!step) return before;
        const { usage } = step.progress;
        const spent = usage && usage !== before.usage ? spentOn(usage, before.prices ?? []) : before.spent;
        changes.push({ ...step, before, spent });
        return { ...before, ...step.progress, spent };
      });
      for (const change of changes)
        if (hasJustEnded(change.before, change.progress)) await this.planRetry(transaction, change);
      if (changes.length > 0) await this.write(transaction, changes, actor);
      return outcomes;
    });
    this.announce(changes, startedAt);
    return tasks;
  }

  /** Only the failure of an agent with fallbacks costs a query. */
  private async planRetry(transaction: Transaction, change: Change): Promise<void> {
    const { id, attempt, moves, has_fallbacks, had_spare } = change.before;
    const { failure_reason } = change.progress;
    const cooldownCause = has_fallbacks && cooldownCauseOf(failure_reason);
    if (cooldownCause) await startRuntimeCooldown(transaction, id, cooldownCause, this.settings.fallback_cooldown);
    const spares = cooldownCause
      ? await transaction.query(`SELECT FROM tasks t WHERE id = $1 AND ${HAS_SPARE}`, [id])
      : [];
    const retry = decideRetry(failure_reason, attempt, spares.length > 0 ? 'free' : had_spare ? 'gone' : 'none', moves);
    change.retry = retry && { ...retry, id: randomUUID() };
  }

  private async write(transaction: Transaction, changes: Change[], actor?: Actor): Promise<void> {
    const amounts = changes.flatMap(
      ({ before: { workspace_id, agent_id, spent: earlier, spent_before_month }, spent }) =>
        spent && spent !== earlier
          ? [{ workspace_id, agent_id, ...addedThisMonth(earlier, spent, spent_before_month) }]
          : [],
    );
    const rows = changes.map(({ before, progress, spent, retry }) => ({
      ...progress,
      prices: undefined,
      spent,
      spent_before_month: before.spent_before_month,
      id: before.id,
      retry_task_id: retry?.id,
      max_attempts: retry?.max_attempts,
    }));
    const messages = changes.flatMap(({ before, messages: bodies = [] }) =>
      bodies.map((body, index) => ({ task_id: before.id, seq: before.message_count + index + 1, body })),
    );
    await transaction.query(
      `WITH transcript AS (
         INSERT INTO messages (task_id, seq, body)
         SELECT task_id, seq, body::text FROM json_to_recordset($2) AS m (task_id uuid, seq integer, body json)
       ), totals AS (${addToSpending('$4')})
       UPDATE tasks t SET
         status = new.status, holds_slot = new.holds_slot, records_stored = new.records_stored,
         message_count = new.message_count, session_id = new.session_id, work_dir = new.work_dir, receipt = new.receipt,
         result = new.result, error = new.error, failure_reason = new.failure_reason, usage = new.usage, spent = new.spent,
         spent_before_month = new.spent_before_month,
         warm_token_hash = new.warm_token_hash, retry_task_id = coalesce(new.retry_task_id, t.retry_task_id),
         max_attempts = coalesce(new.max_attempts, t.max_attempts),
         sealed_dispatch = CASE WHEN new.status = 'dispatched' THEN t.sealed_dispatch END,
         lease_expires_at = CASE WHEN new.holds_slot AND new.status <> 'running' THEN now() + interval '1 second' END,
         started_at = coalesce(t.started_at, CASE WHEN new.work_dir IS NOT NULL THEN now() END),
         completed_at = coalesce(t.completed_at, CASE WHEN new.status IN ('completed', 'failed', 'cancelled') THEN now() END)
       FROM json_populate_recordset(NULL::tasks, $1) new WHERE t.id = new.id AND t.id = ANY($3)`,
      [JSON.stringify(rows), JSON.stringify(messages), rows.map(({ id }) => id), JSON.stringify(amounts)],
    );

    // A retry locks its agent.
    const inOrder = changes.toSorted((a, b) => compareIds(a.before.agent_id, b.before.agent_id));
    for (const { before, progress, retry } of inOrder) {
      if (!hasJustEnded(before, progress)) continue;
      const { id, workspace_id, agent_id, origin } = before;
      const { status, failure_reason } = progress;
      transaction.emit(
        'task.ended',
        { workspace_id, actor, task: contextOf(before) },
        { ...endingDetailsOf(before), agent_id, status, failure_reason },
      );
      if (!retry) continue;
      await transaction.query(
        `WITH marked AS (UPDATE lanes SET waiting = true WHERE agent_id = $6)
         INSERT INTO tasks (id, status, not_before, max_attempts, parent_task_id, first_task_id, attempt, moves,
           queue_order, workspace_id, agent_id, originator_id, ${WORK_COLUMNS})
         SELECT $2, $3, now() + make_interval(secs => $4), $5, id, coalesce(first_task_id, id), attempt + 1, $7,
           queue_order, workspace_id, agent_id, originator_id, ${WORK_COLUMNS}
         FROM tasks WHERE id = $1`,
        [id, retry.id, retry.status, retry.delay_seconds, retry.max_attempts, agent_id, retry.moves],
      );
      if (before.has_fallbacks) await reroute(transaction, agent_id);
      transaction.emit(
        'task.created',
        { workspace_id, task: contextOf(before) },
        { task_id: retry.id, agent_id, parent_task_id: id, ...auditedOrigin(origin) },
      );
    }
  }

  private announce(changes: Change[], startedAt: number): void {
    for (const { before, progress, messages, retry } of changes) {
      if (before.status !== progress.status) this.live.statusChanged(before.id);
      else if (messages?.length) this.bus.publish(taskChanged(before.id));
      if (retry) this.live.note('task', retry.id);
      if (!hasJustEnded(before, progress)) continue;
      tasksEnded.inc({ status: progress.status, reason: progress.failure_reason ?? '' });
      traceEnding(before, progress, startedAt);
    }
    const isOver = ({ status, holds_slot }: TaskProgress): boolean => isFinal(status) && !holds_slot;
    const released = changes
      .filter(({ before, progress }) => !isOver(before) && isOver(progress))
      .map(({ before }) => before);
    if (released.length > 0) this.emit('released', released);
  }
}
