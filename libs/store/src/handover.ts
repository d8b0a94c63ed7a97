/**
 * Moves tables between services, whose roles cannot read each other's schemas. A migration of the old owner puts the
 * rows in its `handover_rows`, and a migration of the new owner fetches them over the bus. That one commits all of
 * them or none, runs once, and ends before its service answers anything.
 */
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { hasCode, type HandedOverRow, type Handover, type QueryInput, type Read } from '@retinue/contracts';
import type { Logger } from '@retinue/observability';
import pg from 'pg';
import { In, MoreThan } from 'typeorm';
import { HandoverRow } from './handover.entity.js';
import { insertCommand } from './outbox.queries.js';
import { migration, type Migration } from './sql-migration.js';
import type { Sql, Store } from './store.js';

const PAGE_SIZE = 500;
const RETRY_MS = 100;
const TRIES_PER_WARNING = 100;

export type Ask = <In, Out>(read: Read<In, Out>, input: In) => Promise<Out>;

/** It takes its place among a service's migrations. Each table must then have the columns that its old owner's had. */
export interface Takeover {
  name: string;
  date: string;
  from: Handover;
  /** Tables are filled in this order. */
  tables: string[];
}

type PageRequest = QueryInput<Handover['read']>;

export const readHandover = ({ manager }: Store, { table, after }: PageRequest): Promise<HandedOverRow[]> =>
  manager.find(HandoverRow, {
    where: { table_name: table, position: MoreThan(after) },
    order: { position: 'ASC' },
    take: PAGE_SIZE,
  });

export async function clearHandover(store: Store, tables: string[]): Promise<void> {
  await store.longTransaction(({ manager }) => manager.delete(HandoverRow, { table_name: In(tables) }));
}

export function takeoverMigration({ name, date, from, tables }: Takeover, ask: Ask, log: Logger): Migration {
  /** Services start in any order, so the old owner may be away, or still of the earlier release. */
  async function readPage(request: PageRequest): Promise<HandedOverRow[]> {
    for (let tries = 1; ; tries++) {
      try {
        return await ask(from.read, request);
      } catch (error) {
        if (!hasCode(error, 'unavailable')) throw error;
        const level = tries === 1 ? 'info' : tries % TRIES_PER_WARNING === 0 ? 'warn' : 'trace';
        log[level]({ from: from.read.service, table: request.table }, 'waiting for a service to hand a table over');
        await delay(RETRY_MS);
      }
    }
  }

  async function fill(sql: Sql, table: string): Promise<void> {
    const target = pg.escapeIdentifier(table);
    let page = await readPage({ table, after: '0' });
    while (page.length > 0) {
      await sql.query(`INSERT INTO ${target} SELECT * FROM json_populate_recordset(NULL::${target}, $1)`, [
        JSON.stringify(page.map(({ content }) => content)),
      ]);
      page = await readPage({ table, after: page.at(-1)!.position });
    }
  }

  return migration(name, date, async (runner) => {
    const sql: Sql = { manager: runner.manager, query: (text, values) => runner.manager.query(text, values) };
    for (const table of tables) await fill(sql, table);
    const id = randomUUID();
    await insertCommand(sql, { id, ordered_by: id, subject: from.clear.subject, input: { tables } });
  });
}
