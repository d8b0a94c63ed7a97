import type { Transaction } from '@retinue/store';
import { ORIGIN } from './conversations.js';
import { contextOf, endingDetailsOf, type TaskIdentity } from './task-events.js';

type EndedTask = TaskIdentity & { workspace_id: string; agent_id: string };

const ENDING = { status: 'failed', failure_reason: 'runtime_recovery' } as const;

/**
 * Runs before any scheduler does. A task that the backup shows as unfinished may have run since, so it fails with no
 * automatic retry: left alone it would run twice, or wait for ever on a daemon that is done with it. Returns how many failed.
 * @param resumeQueued Nothing has run since the backup, so tasks that were not yet dispatched stay.
 */
export async function settleAfterRestore(transaction: Transaction, resumeQueued: boolean): Promise<number> {
  // Time away counts from now. An old backup's runtimes would otherwise be removed as abandoned.
  await transaction.query('UPDATE machines SET online = false, fingerprint = NULL, last_seen_at = now()');
  await transaction.query('UPDATE runtimes SET offline_since = now()');
  const ended = await transaction.query<EndedTask>(
    `UPDATE tasks t SET status = $1, failure_reason = $2, completed_at = now(),
       error = 'The system was restored from a backup in which this task was unfinished. It may have run since.'
     WHERE status IN ('dispatched', 'running') OR status IN ('deferred', 'queued') AND NOT $3
     RETURNING id, workspace_id, agent_id, first_task_id, ${ORIGIN} AS origin, audience, originator_id, (SELECT owner_id FROM lanes WHERE agent_id = t.agent_id), (SELECT hidden FROM lanes WHERE agent_id = t.agent_id)`,
    [ENDING.status, ENDING.failure_reason, resumeQueued],
  );
  await transaction.query(
    'UPDATE tasks SET holds_slot = false, lease_expires_at = NULL, sealed_dispatch = NULL, warm_token_hash = NULL WHERE holds_slot',
  );
  for (const { workspace_id, agent_id, ...task } of ended)
    transaction.emit(
      'task.ended',
      { workspace_id, task: contextOf(task) },
      { ...endingDetailsOf(task), agent_id, ...ENDING },
    );
  return ended.length;
}
