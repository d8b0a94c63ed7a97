import type { OriginRef } from '@retinue/contracts';
import type { Sql, Transaction } from '@retinue/store';

/** Tasks go in batches, because a long statement keeps Postgres from clearing the indexes that dispatch reads. */
const TASKS_PER_BATCH = 1_000;
/** A transcript goes whole or not at all, so a batch's last one may take it past this. */
const MESSAGES_PER_BATCH = 20_000;

/**
 * Blanks the words of an origin's tasks, and deletes their transcripts. The deletion is a statement of its own, so
 * that it sees the messages of a report that the first had to wait for.
 */
export async function eraseWords(transaction: Transaction, { kind, id }: OriginRef, error: string): Promise<void> {
  const erased = await transaction.query<{ id: string }>(
    `UPDATE tasks SET is_erased = true, prompt = '', summary = '', result = NULL, message_count = 0,
       error = CASE WHEN error IS NOT NULL THEN $3 END
     WHERE id = ANY(ARRAY(SELECT id FROM tasks WHERE origin_kind = $1 AND origin_id = $2 ORDER BY id FOR NO KEY UPDATE))
     RETURNING id`,
    [kind, id, error],
  );
  await transaction.query('DELETE FROM messages WHERE task_id = ANY($1)', [erased.map((task) => task.id)]);
}

/** Deletes the transcripts of a batch of tasks that ended longer ago than the retention. Returns how many it took. */
export async function expireSomeTranscripts(sql: Sql, retentionMs: number): Promise<number> {
  const expired = await sql.query(
    `WITH due AS (
       SELECT id, completed_at, message_count FROM tasks
       WHERE completed_at < now() - $1 * interval '1 ms' AND transcript_expired_at IS NULL AND NOT holds_slot
       ORDER BY completed_at LIMIT ${TASKS_PER_BATCH} FOR NO KEY UPDATE SKIP LOCKED
     ), batch AS (
       SELECT array_agg(id) AS ids FROM (
         SELECT id, sum(message_count) OVER (ORDER BY completed_at, id) - message_count AS messages_before FROM due
       ) measured WHERE messages_before < ${MESSAGES_PER_BATCH}
     ), deleted AS (DELETE FROM messages WHERE task_id = ANY((SELECT ids FROM batch)::uuid[]))
     UPDATE tasks SET transcript_expired_at = now() WHERE id = ANY((SELECT ids FROM batch)::uuid[]) RETURNING 1`,
    [retentionMs],
  );
  return expired.length;
}

/** Deletes a batch of a workspace's tasks with their transcripts. Returns how many it took. */
export async function deleteSomeTasks(sql: Sql, workspaceId: string): Promise<number> {
  const deleted = await sql.query(
    `WITH batch AS (SELECT array(SELECT id FROM tasks WHERE workspace_id = $1 ORDER BY position LIMIT ${TASKS_PER_BATCH}) AS ids),
       transcripts AS (DELETE FROM messages WHERE task_id = ANY((SELECT ids FROM batch)::uuid[]))
     DELETE FROM tasks WHERE id = ANY((SELECT ids FROM batch)::uuid[]) RETURNING 1`,
    [workspaceId],
  );
  return deleted.length;
}
