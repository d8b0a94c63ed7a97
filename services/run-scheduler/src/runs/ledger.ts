import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { isFinal, spentOn, taskChanged, type Actor, type Ended } from '@retinue/contracts';
import { Store, type Transaction } from '@retinue/store';
import { Counter } from 'prom-client';
import { addToSpending, type Amount } from '../budgets/budgets.queries.js';
import { addedThisMonth } from '../budgets/spending.js';
import { SchedulerSettings } from '../settings.js';
import { readAgentStates } from './admission/admission.queries.js';
import { freeRuntimes } from './admission/runtime-choice.js';
import { markWaiting, startRuntimeCooldown } from './agents/agents.queries.js';
import { insertRetry, lockTasks, type LockedTask } from './ledger.queries.js';
import { fenceOff, isOver, type TaskProgress } from './progress.js';
import { cooldownCauseOf, decideRetry } from './retries.js';
import { changeOf, storeChanges, type Change } from './status-changes.js';
import { emitCreations } from './task-events.js';
import { traceEnding } from './task-spans.js';
import { WorkSignals } from './work-signals.js';

const tasksEnded = new Counter({
  name: 'retinue_tasks_ended_total',
  help: 'Tasks that reached a final state.',
  labelNames: ['status', 'reason'],
});

const hasMoved = ({ before, after }: Change): boolean => before.status !== after.status;
const hasFailed = (change: Change): boolean => hasMoved(change) && change.after.status === 'failed';
const wasQueued = (change: Change): boolean => hasMoved(change) && change.after.status === 'queued';

/** Only the receipt of an agent with fallbacks lists the runtimes that were passed over. */
const cooldownAfter = ({ receipt, failure_reason }: LockedTask) =>
  receipt?.passed_over && cooldownCauseOf(failure_reason);

/** Prices the usage that a change brings, and returns what that adds to the month's totals. */
function price({ before, after }: Change): Amount[] {
  if (!after.usage || after.usage === before.usage) return [];
  after.spent = spentOn(after.usage, before.prices ?? []);
  const { workspace_id, agent_id, spent, spent_before_month } = before;
  return [{ workspace_id, agent_id, ...addedThisMonth(spent, after.spent, spent_before_month) }];
}

/**
 * Changes tasks under their locks, from a dispatch to a report or an expiry, with all that must commit alongside:
 * events, retries and spending. Every transaction of the scheduler takes its locks in this order, and within each
 * table by id: tasks, machines, scheduled agents, spending.
 */
@Injectable()
export class Ledger {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly settings: SchedulerSettings,
    private readonly signals: WorkSignals,
  ) {}

  /** Locks the tasks, stores the changes that `plan` gives, and returns all the tasks as they then are. */
  async update(
    ids: string[],
    plan: (tasks: LockedTask[], transaction: Transaction) => Change[] | Promise<Change[]>,
    actor?: Actor,
  ): Promise<LockedTask[]> {
    if (ids.length === 0) return [];
    const startedAt = Date.now();
    const { tasks, changes } = await this.store.transaction(async (transaction) => {
      const locked = await lockTasks(transaction, ids);
      const planned = await plan(locked, transaction);
      await this.commit(transaction, planned, actor);
      return { tasks: locked, changes: planned };
    });
    for (const change of changes) this.announce(change, startedAt);
    this.signal(changes);
    const changed = new Map(changes.map(({ after }) => [after.id, after]));
    return tasks.map((task) => changed.get(task.id) ?? task);
  }

  /** Moves each task on by itself. `decide` sees the locked task, and gives nothing for one that is to stay as it is. */
  advance(ids: string[], decide: (task: LockedTask) => TaskProgress | undefined, actor?: Actor): Promise<LockedTask[]> {
    const plan = (task: LockedTask): Change[] => {
      const progress = decide(task);
      return progress ? [changeOf(task, progress)] : [];
    };
    return this.update(ids, (tasks) => tasks.flatMap(plan), actor);
  }

  /** Ends the tasks of which `stillHolds` is true once they are locked, and frees their slots. */
  async endWhere(ids: string[], stillHolds: (task: LockedTask) => boolean, ending: Ended): Promise<void> {
    await this.advance(ids, (task) => (stillHolds(task) ? fenceOff(task, ending) : undefined));
  }

  private async commit(transaction: Transaction, changes: Change[], actor?: Actor): Promise<void> {
    const mayQueue = changes.filter((change) => hasFailed(change) || wasQueued(change));
    if (mayQueue.length > 0)
      await markWaiting(
        transaction,
        mayQueue.map(({ after }) => after.agent_id),
      );
    for (const change of changes.filter(hasFailed)) change.retry = await this.planRetry(transaction, change.after);
    const amounts = changes.flatMap(price);

    await storeChanges(transaction, changes, actor);
    const retries = changes.flatMap(({ before, retry }) => (retry ? [{ ...retry, parent_task_id: before.id }] : []));
    for (const retry of retries) await insertRetry(transaction, retry.parent_task_id, retry);
    if (amounts.length > 0) await addToSpending(transaction, amounts);
    await emitCreations(transaction, retries);
  }

  private async planRetry(transaction: Transaction, task: LockedTask): Promise<Change['retry']> {
    const cause = cooldownAfter(task);
    let hasSpare = false;
    if (cause) {
      await startRuntimeCooldown(transaction, task, cause, this.settings.fallback_cooldown);
      const agent = (await readAgentStates(transaction, [task.agent_id])).get(task.agent_id)!;
      hasSpare = agent.has_fallbacks && freeRuntimes(agent).some(({ runtime_id }) => runtime_id !== task.runtime_id);
    }
    const spare = hasSpare ? 'free' : task.grace_ms === null ? 'none' : 'gone';
    const retry = decideRetry(task.failure_reason, task.attempt, spare, task.moves);
    return retry && { ...retry, id: randomUUID() };
  }

  private announce(change: Change, startedAt: number): void {
    const { before, after } = change;
    if (hasMoved(change) || before.message_count !== after.message_count) this.bus.publish(taskChanged(after.id));
    if (!hasMoved(change) || !isFinal(after.status)) return;
    tasksEnded.inc({ status: after.status, reason: after.failure_reason ?? '' });
    traceEnding(after, startedAt);
  }

  /** A retry that is queued at once needs no signal of its own, as it is next in its parent's conversation. */
  private signal(changes: Change[]): void {
    const queued = changes.filter(wasQueued).map(({ after }) => after);
    const released = changes.filter(({ before, after }) => !isOver(before) && isOver(after)).map(({ after }) => after);
    if (queued.length > 0) this.signals.emit('queued', queued);
    if (released.length > 0) this.signals.emit('released', released);
    for (const change of changes) {
      const { after, retry } = change;
      if (retry?.status === 'deferred') this.signals.emit('deferred');
      if (hasFailed(change) && cooldownAfter(after)) this.signals.emit('cooling', after.agent_id);
      if (hasMoved(change) && after.holds_slot && after.status !== 'running') this.signals.emit('leased', after);
    }
  }
}
