import type { Actor } from '@retinue/contracts';
import type { Transaction } from '@retinue/store';
import { updateTasks, type Assignment, type LockedTask, type TaskUpdate } from './ledger.queries.js';
import { statusesEntered, type TaskProgress } from './progress.js';
import type { Retry } from './retries.js';
import { emitStatus, emitStop } from './task-events.js';

export interface Change {
  before: LockedTask;
  after: LockedTask;
  /** Only the change that dispatches a task has an assignment. */
  assignment?: Assignment;
  retry?: Retry & { id: string };
}

export const changeOf = (before: LockedTask, progress: TaskProgress): Change => ({
  before,
  after: { ...before, ...progress },
});

function updateOf({ after, assignment, retry }: Change): TaskUpdate {
  const { prices: _prices, ...columns } = after;
  return { ...columns, ...assignment, retry_task_id: retry?.id, max_attempts: retry?.max_attempts };
}

/**
 * Every change of a task's status goes through this function. It refuses a move that the table of transitions lacks,
 * emits the event of each status that a task enters, and stores the tasks, which the caller has locked.
 */
export async function storeChanges(transaction: Transaction, changes: Change[], actor?: Actor): Promise<void> {
  if (changes.length === 0) return;
  for (const { before, after } of changes) {
    for (const status of statusesEntered(before, after)) emitStatus(transaction, after, status, actor);
    if (before.status === 'cancelled' && before.holds_slot && !after.holds_slot) emitStop(transaction, after);
  }
  await updateTasks(transaction, changes.map(updateOf));
}
