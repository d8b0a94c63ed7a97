import type { Sql } from '@retinue/store';

interface OpenTurn {
  id: string;
  /** The turn's `startRun` is still in the outbox, so the scheduler may not have its task yet. */
  is_on_its_way: boolean;
}

/** Reads the turns of an issue that can still take comments. Every comment that calls on an agent asks this. */
export const openTurnsOf = (sql: Sql, issueId: string): Promise<OpenTurn[]> =>
  sql.query(
    `SELECT id, EXISTS (
       SELECT FROM outbox_commands WHERE ordered_by = t.issue_id::text AND input ->> 'task_id' = t.id::text
     ) AS is_on_its_way
     FROM turns t WHERE issue_id = $1 AND open`,
    [issueId],
  );

/** Returns the agents that have been called on in any of these issues. */
export async function agentsWithTurnsOn(sql: Sql, issueIds: string[]): Promise<string[]> {
  const rows = await sql.query<{ agent_id: string }>('SELECT DISTINCT agent_id FROM turns WHERE issue_id = ANY($1)', [
    issueIds,
  ]);
  return rows.map(({ agent_id }) => agent_id);
}

/** Drops the commands that wait for a workspace's issues and chats, so that no run starts after the workspace is gone. */
export async function dropCommandsOfWorkspace(sql: Sql, workspaceId: string): Promise<void> {
  await sql.query(
    `DELETE FROM outbox_commands WHERE ordered_by IN (
       SELECT id::text FROM issues WHERE workspace_id = $1 UNION ALL SELECT id::text FROM chats WHERE workspace_id = $1
     )`,
    [workspaceId],
  );
}

/** Says what has become of a turn's chat and message. It returns nothing if the turn's issue or chat is deleted. */
export async function stateOfTurn(sql: Sql, id: string) {
  const [turn] = await sql.query<{ archived: boolean | null; is_withdrawn: boolean }>(
    `SELECT c.archived, c.id IS NOT NULL AND NOT EXISTS (SELECT FROM chat_messages WHERE turn_id = t.id) AS is_withdrawn
     FROM turns t LEFT JOIN chats c ON c.id = t.chat_id WHERE t.id = $1`,
    [id],
  );
  return turn;
}

/** Returns those of these issues, chats and drafts that were closed, submitted or deleted longer ago than `interval`. */
export async function finishedBefore(sql: Sql, ids: string[], interval: string): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `SELECT id FROM unnest($1::uuid[]) AS asked (id)
     WHERE NOT EXISTS (SELECT FROM issues WHERE id = asked.id AND (closed_at IS NULL OR closed_at > now() - $2::interval))
       AND NOT EXISTS (SELECT FROM chats WHERE id = asked.id
                       AND (agent_id IS NOT NULL OR NOT archived OR updated_at > now() - $2::interval))
       AND NOT EXISTS (SELECT FROM removals WHERE id = asked.id AND created_at > now() - $2::interval)`,
    [ids, interval],
  );
  return rows.map(({ id }) => id);
}
