import type { Ended } from '@retinue/contracts';
import type { Transaction } from '@retinue/store';
import { findUnsettled, takeFleetOffline } from './after-restore.queries.js';
import { lockTasks } from './ledger.queries.js';
import { fenceOff } from './progress.js';
import { changeOf, storeChanges } from './status-changes.js';

const ENDING: Ended = {
  status: 'failed',
  failure_reason: 'runtime_recovery',
  error: 'The system was restored from a backup in which this task was unfinished. It may have run since.',
};

/**
 * Runs before any scheduler does. A task that the backup shows as unfinished may have run since, so it fails with no
 * automatic retry: left alone it would run twice, or wait for ever on a daemon that is done with it. Returns how many failed.
 * @param resumeQueued Nothing has run since the backup, so tasks that were not yet dispatched stay.
 */
export async function settleAfterRestore(transaction: Transaction, resumeQueued: boolean): Promise<number> {
  const tasks = await lockTasks(transaction, await findUnsettled(transaction, !resumeQueued));
  await takeFleetOffline(transaction);
  const changes = tasks.map((task) => changeOf(task, fenceOff(task, ENDING)));
  await storeChanges(transaction, changes);
  return changes.filter(({ before, after }) => before.status !== after.status).length;
}
