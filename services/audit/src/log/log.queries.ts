/**
 * The statements that list records are not prepared. Postgres then plans each with its values, drops the filters that
 * are null and the order that is not wanted, and picks the index for the rest.
 */
import type { ListAudit } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import type { RecordRow } from './record.entity.js';

/**
 * Finds a `seq` before which no record is as late as `since`, if any record is. Events overtake each other, so times
 * are not quite in order, and each stretch of 4,096 records is asked in turn through an index made for that.
 */
async function firstSeqSince(sql: Sql, workspaceId: string, since: Date): Promise<string | undefined> {
  const [first] = await sql.query<{ seq: string }>(
    `SELECT stretch * 4096 AS seq
     FROM generate_series(0, (SELECT seq / 4096 FROM heads WHERE workspace_id = $1)) stretch
     WHERE (SELECT max(created_at) FROM records WHERE workspace_id = $1 AND seq / 4096 = stretch) >= $2 LIMIT 1`,
    [workspaceId, since],
  );
  return first?.seq;
}

/** The time is subtracted because, given a plain comparison, the planner would read the whole index of stretches. */
const PAGE = `
  SELECT * FROM records
  WHERE workspace_id = $1 AND ($2::uuid IS NULL OR agent_id = $2) AND ($3::uuid IS NULL OR actor_id = $3)
    AND ($4::timestamptz IS NULL OR created_at - $4 >= '0' AND seq >= $5::bigint)
    AND ($6::bigint IS NULL OR CASE WHEN $7 THEN seq > $6 ELSE seq < $6 END)
  ORDER BY CASE WHEN $7 THEN seq END, CASE WHEN NOT $7 THEN seq END DESC LIMIT $8`;

/**
 * This leaps through the index from each action to the next, and takes a page of each that is `$9` or of its family.
 * It says BETWEEN because, told that the action equals one, the planner would take it for a common one and walk the log.
 */
const PAGE_OF_ACTIONS = `
  WITH RECURSIVE logged (action) AS (
    SELECT min(action) FROM records WHERE workspace_id = $1
    UNION ALL SELECT (SELECT min(action) FROM records WHERE workspace_id = $1 AND action > logged.action)
    FROM logged WHERE action IS NOT NULL
  )
  SELECT found.* FROM logged, LATERAL (
    SELECT * FROM records
    WHERE workspace_id = $1 AND ($2::uuid IS NULL OR agent_id = $2) AND ($3::uuid IS NULL OR actor_id = $3)
      AND ($4::timestamptz IS NULL OR created_at - $4 >= '0' AND seq >= $5::bigint)
      AND ($6::bigint IS NULL OR CASE WHEN $7 THEN seq > $6 ELSE seq < $6 END)
      AND action BETWEEN logged.action AND logged.action
    ORDER BY CASE WHEN $7 THEN action END, CASE WHEN $7 THEN seq END,
      CASE WHEN NOT $7 THEN action END DESC, CASE WHEN NOT $7 THEN seq END DESC
    LIMIT $8
  ) found
  WHERE starts_with(logged.action || '.', $9 || '.')
  ORDER BY CASE WHEN $7 THEN seq END, CASE WHEN NOT $7 THEN seq END DESC LIMIT $8`;

/** Reads up to `limit` of the records that match, and little else however long the log is. */
export async function findRecords(sql: Sql, filters: ListAudit, limit: number): Promise<RecordRow[]> {
  const { workspace_id, agent_id, actor_id, action, cursor, oldest_first = false } = filters;
  const since = filters.since ? new Date(filters.since) : undefined;
  const firstSeq = since && (await firstSeqSince(sql, workspace_id, since));
  if (since && firstSeq === undefined) return [];
  const values = [workspace_id, agent_id, actor_id, since, firstSeq, cursor, oldest_first, limit];
  const rows = await sql.manager.query<(Omit<RecordRow, 'created_at'> & { created_at: Date })[]>(
    action ? PAGE_OF_ACTIONS : PAGE,
    action ? [...values, action] : values,
  );
  return rows.map((row) => ({ ...row, created_at: row.created_at.toISOString() }));
}

/**
 * Returns the name that each of these things had in the latest record to give it one, so a deleted thing keeps its name.
 * An index holds the same expression and the same actions.
 */
export const loggedNames = (sql: Sql, workspaceId: string, ids: string[]): Promise<{ id: string; name: string }[]> =>
  sql.query(
    `SELECT asked.id, name FROM unnest($2::text[]) asked (id), LATERAL (
       SELECT coalesce(details ->> 'name', '#' || (details ->> 'number')) AS name FROM records
       WHERE workspace_id = $1 AND asked.id = coalesce(details ->> 'issue_id', details ->> 'squad_id', details ->> 'server_id', details ->> 'profile_id',
         details ->> 'webhook_id', details ->> 'token_id', details ->> 'skill_id', details ->> 'runtime_id')
       AND action IN ('issue.created', 'squad.created', 'mcp_server.added', 'mcp_server.updated', 'profile.created',
         'webhook.created', 'webhook.updated', 'join_token.created', 'skill.created', 'runtime.deleted')
       ORDER BY seq DESC LIMIT 1
     ) latest`,
    [workspaceId, ids],
  );
