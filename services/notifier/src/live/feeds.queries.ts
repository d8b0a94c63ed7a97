import { MAX_PAGE_SIZE, type ChangeNote, type WorkspaceChange } from '@retinue/contracts';
import type { Sql } from '@retinue/store';

/**
 * Numbers the changes on from the feed's head, whose row lock keeps positions in order, so a reader's cursor skips none.
 * A new feed starts at the clock's milliseconds, which puts any cursor from an earlier feed below its floor.
 */
export const appendChanges = (sql: Sql, workspaceId: string, changes: ChangeNote[]): Promise<unknown> =>
  sql.query(
    `WITH feed AS (
       INSERT INTO feeds (workspace_id, head, floor)
       SELECT $1, start + $3::integer, start FROM CAST(extract(epoch FROM now()) * 1000 AS bigint) start
       ON CONFLICT (workspace_id) DO UPDATE SET head = feeds.head + $3 WHERE NOT feeds.is_closed
       RETURNING head - $3 AS before
     )
     INSERT INTO changes (workspace_id, position, type, id, issue_id, chat_id, agent_id, readers, admins_too)
     SELECT $1, before + ordinality, type, id, issue_id, chat_id, agent_id, readers, admins_too
     FROM feed, json_populate_recordset(NULL::changes, $2) WITH ORDINALITY
     ON CONFLICT (workspace_id, type, coalesce(id, workspace_id))
     DO UPDATE SET position = excluded.position, created_at = now()`,
    [workspaceId, JSON.stringify(changes), changes.length],
  );

export interface FeedPage {
  head: number;
  floor: number;
  changes: WorkspaceChange[];
}

/** Reads a feed's bounds and the changes that one person may hear of in one statement, so that they agree. */
export async function readFeed(
  sql: Sql,
  reader: { workspace_id: string; user_id: string; is_admin: boolean; since?: number },
): Promise<FeedPage | undefined> {
  const [page] = await sql.query<FeedPage>(
    `SELECT head::float8, floor::float8, (
       SELECT coalesce(json_agg(change), '[]') FROM (
         SELECT position AS cursor, type, id, issue_id, chat_id, agent_id FROM changes
         WHERE workspace_id = $1 AND position > $2 AND (readers IS NULL OR $3 = ANY(readers) OR $4 AND admins_too)
         ORDER BY position LIMIT $5
       ) change
     ) AS changes
     FROM feeds WHERE workspace_id = $1`,
    [reader.workspace_id, reader.since, reader.user_id, reader.is_admin, MAX_PAGE_SIZE],
  );
  return page;
}

/**
 * Raises the floor of a feed above every cursor. It goes by the clock, because after a restore a reader
 * can hold a cursor from beyond the head. Returns the workspace, unless its feed is closed or missing.
 */
export async function raiseFloors(sql: Sql, workspaceId: string): Promise<string[]> {
  const feeds = await sql.query<{ workspace_id: string }>(
    `UPDATE feeds SET head = greatest(head + 1, start), floor = greatest(head + 1, start)
     FROM CAST(extract(epoch FROM now()) * 1000 AS bigint) start
     WHERE NOT is_closed AND workspace_id = $1 RETURNING workspace_id`,
    [workspaceId],
  );
  return feeds.map(({ workspace_id }) => workspace_id);
}

/** Finds, for each feed that has changes over an hour old, the last position among those. */
export const staleFloors = (sql: Sql): Promise<{ workspace_id: string; floor: string }[]> =>
  sql.query(
    `SELECT workspace_id, max(position) AS floor FROM changes
     WHERE created_at < now() - interval '1 hour' GROUP BY workspace_id`,
  );

/** Deletes a feed's changes up to a position, and raises its floor in the same statement. */
export const forgetChanges = (sql: Sql, workspaceId: string, floor: string): Promise<unknown> =>
  sql.query(
    `WITH feed AS (UPDATE feeds SET floor = greatest(floor, $2) WHERE workspace_id = $1 RETURNING floor)
     DELETE FROM changes WHERE workspace_id = $1 AND position <= (SELECT floor FROM feed)`,
    [workspaceId, floor],
  );
