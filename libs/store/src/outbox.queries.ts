/** Nearly every change passes through the outbox, so its statements are prepared. */
import type { DomainEvent } from '@retinue/contracts';
import type { OutboxCommandRow } from './outbox.entity.js';
import type { Sql } from './store.js';

export type StoredCommand = Pick<OutboxCommandRow, 'id' | 'ordered_by' | 'subject' | 'input'>;

/** Stores any number of events with one statement. */
export const insertEvents = (sql: Sql, events: DomainEvent[]): Promise<unknown> =>
  sql.query(
    `INSERT INTO outbox (id, event) SELECT (event ->> 'id')::uuid, event FROM json_array_elements($1) AS event`,
    [JSON.stringify(events)],
  );

/** Removes events that JetStream has taken. */
export const deleteEvents = (sql: Sql, ids: string[]): Promise<unknown> =>
  sql.query('DELETE FROM outbox WHERE id = ANY($1)', [ids]);

/** Stores a command behind those that its key already has. */
export const insertCommand = (sql: Sql, { id, ordered_by, subject, input }: StoredCommand): Promise<unknown> =>
  sql.query('INSERT INTO outbox_commands (id, ordered_by, subject, input) VALUES ($1, $2, $3, $4)', [
    id,
    ordered_by,
    subject,
    JSON.stringify(input),
  ]);

/** Reads a key's oldest commands, in the order in which they have to be sent. */
export const oldestCommands = (sql: Sql, key: string, limit: number): Promise<StoredCommand[]> =>
  sql.query(
    'SELECT id, ordered_by, subject, input FROM outbox_commands WHERE ordered_by = $1 ORDER BY position LIMIT $2',
    [key, limit],
  );

/** Removes a command that its owner has answered. */
export const deleteCommand = (sql: Sql, id: string): Promise<unknown> =>
  sql.query('DELETE FROM outbox_commands WHERE id = $1', [id]);

/**
 * Returns the keys of the commands that have gone untried for longest, if that is over a second. Marking them as tried
 * keeps other replicas off them for a moment, and keeps commands that always fail from crowding out the rest.
 */
export async function claimLeftoverKeys(sql: Sql, limit: number): Promise<string[]> {
  const claimed = await sql.query<{ ordered_by: string }>(
    `UPDATE outbox_commands SET tried_at = now() WHERE id IN (
       SELECT id FROM outbox_commands WHERE tried_at < now() - interval '1 second'
       ORDER BY tried_at LIMIT $1 FOR UPDATE SKIP LOCKED
     ) RETURNING ordered_by`,
    [limit],
  );
  return [...new Set(claimed.map(({ ordered_by }) => ordered_by))];
}

/** Measures the age of the oldest event or command by Postgres's clock. It is zero if there is none. */
export async function secondsOfLag(sql: Sql): Promise<number> {
  const [oldest] = await sql.query<{ lag: number | null }>(
    `SELECT extract(epoch FROM now() - least(
       (SELECT min(created_at) FROM outbox), (SELECT min(created_at) FROM outbox_commands)
     ))::float8 AS lag`,
  );
  return oldest?.lag ?? 0;
}
