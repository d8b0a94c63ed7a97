import {
  auditedOrigin,
  placeOfRun,
  readersOf,
  type Actor,
  type Cause,
  type TaskStatus,
  type WaitReason,
} from '@retinue/contracts';
import type { Transaction } from '@retinue/store';
import { readAgentStates } from './admission/admission.queries.js';
import { admit } from './admission/admit.js';
import { lockTasks, type LockedTask } from './ledger.queries.js';
import { firstTaskIdOf, originOf } from './task.entity.js';

const causeOf = (task: LockedTask, actor?: Actor): Cause => ({
  workspace_id: task.workspace_id,
  actor,
  task: {
    origin: originOf(task),
    audience: readersOf(task),
    first_task_id: firstTaskIdOf(task),
    agent_is_hidden: task.hidden,
  },
});

/** Emits the event of a status that the task has just entered. */
export function emitStatus(transaction: Transaction, task: LockedTask, status: TaskStatus, actor?: Actor): void {
  const cause = causeOf(task, actor);
  const details = { task_id: task.id, agent_id: task.agent_id };
  if (status === 'queued') return transaction.emit('task.waiting', cause, { ...details, reason: 'awaiting_pickup' });
  if (status === 'dispatched') return transaction.emit('task.dispatched', cause, details);
  if (status === 'running') return transaction.emit('task.started', cause, details);
  const { turn_id } = placeOfRun(originOf(task), firstTaskIdOf(task));
  transaction.emit('task.ended', cause, {
    ...details,
    ...auditedOrigin(originOf(task)),
    ...(turn_id && { turn_id }),
    status,
    failure_reason: task.failure_reason,
  });
}

export function emitStop(transaction: Transaction, task: LockedTask): void {
  transaction.emit('task.stopped', causeOf(task), { task_id: task.id, agent_id: task.agent_id });
}

export interface NewTask {
  id: string;
  parent_task_id: string | null;
  actor?: Actor;
}

/** Emits `task.created` for tasks that this transaction has added, and `task.waiting` for those that cannot start yet. */
export async function emitCreations(
  transaction: Transaction,
  added: NewTask[],
): Promise<(LockedTask & { wait_reason?: WaitReason })[]> {
  if (added.length === 0) return [];
  const tasks = await lockTasks(
    transaction,
    added.map(({ id }) => id),
  );
  const agents = await readAgentStates(
    transaction,
    tasks.map(({ agent_id }) => agent_id),
  );
  return added.map(({ id, parent_task_id, actor }) => {
    const task = tasks.find((candidate) => candidate.id === id)!;
    const [cause, details] = [causeOf(task, actor), { task_id: id, agent_id: task.agent_id }];
    transaction.emit('task.created', cause, { ...details, parent_task_id, ...auditedOrigin(originOf(task)) });
    const admission = admit(task, agents.get(task.agent_id)!);
    if (admission.verdict !== 'wait') return task;
    transaction.emit('task.waiting', cause, { ...details, reason: admission.reason });
    return { ...task, wait_reason: admission.reason };
  });
}
