import type { AuditRecord } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import type { RecordRow } from './record.entity.js';
import type { Head } from './signatures.js';

/** Locks these workspaces' heads in a fixed order, so that replicas append one at a time. A new log gets an empty one. */
export const lockHeads = (sql: Sql, workspaceIds: string[]): Promise<Head[]> =>
  sql.query(
    `INSERT INTO heads (workspace_id) SELECT DISTINCT unnest($1::uuid[]) ORDER BY 1
     ON CONFLICT (workspace_id) DO UPDATE SET seq = heads.seq
     RETURNING workspace_id, seq::float8, hash, seal`,
    [workspaceIds],
  );

/** Returns those of the events' ids that have a record already. Every event passes through here. */
export async function loggedAmong(sql: Sql, ids: string[]): Promise<string[]> {
  const logged = await sql.query<{ id: string }>('SELECT id FROM records WHERE id = ANY($1)', [ids]);
  return logged.map(({ id }) => id);
}

/** Stores any number of records, and the heads that follow from them, with one statement. */
export const appendRecords = (sql: Sql, records: AuditRecord[], heads: Head[]): Promise<unknown> =>
  sql.query(
    `WITH added AS (INSERT INTO records SELECT * FROM json_populate_recordset(NULL::records, $1))
     UPDATE heads SET seq = new.seq, hash = new.hash, seal = new.seal
     FROM json_populate_recordset(NULL::heads, $2) new WHERE heads.workspace_id = new.workspace_id`,
    [JSON.stringify(records), JSON.stringify(heads)],
  );

/** Reads a head and the number of the log's last record in one statement, so that no append comes between them. */
export async function readHead(sql: Sql, workspaceId: string): Promise<(Head & { last: number | null }) | undefined> {
  const [head] = await sql.query<Head & { last: number | null }>(
    `SELECT workspace_id, seq::float8, hash, seal, (SELECT max(seq)::float8 FROM records WHERE workspace_id = $1) AS last
     FROM heads WHERE workspace_id = $1`,
    [workspaceId],
  );
  return head;
}

/** Reads records in order for verification, which takes thousands at a time. */
export const recordsBetween = (
  sql: Sql,
  workspaceId: string,
  { from, to, limit }: { from: number; to: number; limit: number },
): Promise<RecordRow[]> =>
  sql.query('SELECT * FROM records WHERE workspace_id = $1 AND seq >= $2 AND seq <= $3 ORDER BY seq LIMIT $4', [
    workspaceId,
    from,
    to,
    limit,
  ]);
