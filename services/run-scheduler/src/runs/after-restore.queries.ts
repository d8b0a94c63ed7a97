/** A restore opens the schema with no service and no entities, so these are SQL. */
import type { Sql } from '@retinue/store';

export async function findUnsettled(sql: Sql, waitingToo: boolean): Promise<string[]> {
  const tasks = await sql.query<{ id: string }>(
    `SELECT id FROM tasks WHERE holds_slot OR status IN ('deferred', 'queued') AND $1`,
    [waitingToo],
  );
  return tasks.map(({ id }) => id);
}

/** Time away counts from now. An old backup's runtimes would otherwise be removed as abandoned. */
export async function takeFleetOffline(sql: Sql): Promise<void> {
  await sql.query('UPDATE machines SET online = false, fingerprint = NULL, last_seen_at = now()');
  await sql.query('UPDATE runtimes SET offline_since = now()');
}
