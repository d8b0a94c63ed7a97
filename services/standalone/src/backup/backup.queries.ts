/** What a backup and a restore ask of the database as a whole. No service owns these, so they name each schema. */
import { schemaOf, SERVICES } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import type pg from 'pg';

export const SCHEMAS = SERVICES.map(schemaOf);

/** Postgres ends the pause itself if this program stalls. */
const LONGEST_PAUSE = '5s';

export interface Snapshot {
  id: string;
  at: Date;
}

export async function schemasWithTables(client: pg.Client): Promise<string[]> {
  const { rows } = await client.query<{ name: string }>(
    'SELECT DISTINCT schemaname AS name FROM pg_tables WHERE schemaname = ANY($1) ORDER BY 1',
    [SCHEMAS],
  );
  return rows.map(({ name }) => name);
}

export async function serverMajorVersion(client: pg.Client): Promise<string> {
  const { rows } = await client.query<{ major: string }>(
    `SELECT (current_setting('server_version_num')::integer / 10000)::text AS major`,
  );
  return rows[0]!.major;
}

/** Does the work while no event can enter or leave the outboxes of these schemas. */
export async function whileOutboxesAreLocked<Result>(
  locker: pg.Client,
  schemas: string[],
  work: () => Promise<Result>,
): Promise<Result> {
  await locker.query(
    `BEGIN; SET LOCAL statement_timeout = '${LONGEST_PAUSE}'; SET LOCAL idle_in_transaction_session_timeout = '${LONGEST_PAUSE}';
     LOCK ${schemas.map((schema) => `${schema}.outbox`).join(', ')} IN SHARE MODE`,
  );
  const result = await work();
  // This fails if Postgres has ended the pause meanwhile.
  await locker.query('COMMIT');
  return result;
}

/** Opens a transaction whose view `pg_dump` can share, for as long as this connection lasts. */
export async function exportSnapshot(reader: pg.Client): Promise<Snapshot> {
  await reader.query(
    'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL idle_in_transaction_session_timeout = 0',
  );
  const { rows } = await reader.query<Snapshot>('SELECT pg_export_snapshot() AS id, now() AS at');
  return rows[0]!;
}

/** `pg_restore` loads what is in a schema that it is named, and not the schema itself. */
export const createSchemas = (client: pg.Client): Promise<unknown> =>
  client.query(SCHEMAS.map((schema) => `CREATE SCHEMA IF NOT EXISTS ${schema};`).join(''));

export const dropSchemas = (client: pg.Client): Promise<unknown> =>
  client.query(`DROP SCHEMA ${SCHEMAS.join(', ')} CASCADE`);

/** A dump holds no statistics, and without them the first queries get poor plans. */
export const gatherStatistics = (client: pg.Client): Promise<unknown> => client.query('ANALYZE');

export const removeFromOutbox = (sql: Sql, eventIds: string[]): Promise<unknown> =>
  sql.query('DELETE FROM outbox WHERE id = ANY($1)', [eventIds]);

export const workspacesWithMembers = (sql: Sql): Promise<{ workspace_id: string }[]> =>
  sql.query('SELECT DISTINCT workspace_id FROM access.members');
