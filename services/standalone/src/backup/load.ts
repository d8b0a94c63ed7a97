/** Loads a backup into empty stores. It all goes into Postgres: the services fill NATS and Redis from there. */
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { EVENTS, lastSequenceOf } from '@retinue/bus';
import { isRecord, type DomainEvent } from '@retinue/contracts';
import { createLogger, readSettings, type Environment } from '@retinue/observability';
import { Outbox, Store, StoreSettings, type Transaction } from '@retinue/store';
import { isUUID } from 'class-validator';
import type pg from 'pg';
import { migrations } from '../../../run-scheduler/src/migrations/index.js';
import { settleAfterRestore } from '../../../run-scheduler/src/runs/after-restore.js';
import { onBus } from '../admin.js';
import {
  createSchemas,
  dropSchemas,
  gatherStatistics,
  removeFromOutbox,
  schemasWithTables,
  workspacesWithMembers,
} from './backup.queries.js';
import { DUMP, EVENTS_FILE } from './files.js';
import { postgresProgram, withDatabase } from './postgres.js';

const EVENT_BATCH = 500;

export interface Loading {
  backup: string;
  takenAt: string;
  resumeQueued: boolean;
  signal: AbortSignal;
}

async function assertEmpty(client: pg.Client, env: Environment): Promise<void> {
  const used = await schemasWithTables(client);
  if (used.length > 0)
    throw new Error(
      `The database is not empty: it has tables in ${used.join(', ')}. Restore into a new one, before any service starts.`,
    );
  // It could deliver events from after the backup, and would take the backup's own for repeats.
  if ((await onBus(env, (bus) => lastSequenceOf(bus, EVENTS))) > 0)
    throw new Error(`NATS is not empty: its stream ${EVENTS} has been used. Start it on an empty JetStream directory.`);
}

/** What was parked because it is no event at all cannot be published again, and stays in the file. */
function eventOn(line: string): DomainEvent | undefined {
  try {
    const event: unknown = JSON.parse(line);
    return isRecord(event) && isUUID(event.id) && isRecord(event.details)
      ? (event as unknown as DomainEvent)
      : undefined;
  } catch {
    return undefined;
  }
}

/** Every consumer gets them again, which each has to bear anyway. */
async function requeueEvents(transaction: Transaction, path: string): Promise<void> {
  const batch = new Map<string, DomainEvent>();
  const flush = async (): Promise<void> => {
    await removeFromOutbox(transaction, [...batch.keys()]);
    await Outbox.write(transaction, [...batch.values()]);
    batch.clear();
  };
  for await (const line of (await open(path)).readLines()) {
    const event = eventOn(line);
    if (event) batch.set(event.id, event);
    if (batch.size === EVENT_BATCH) await flush();
  }
  await flush();
}

/** Returns how many tasks it ended. */
async function settle(env: Environment, { backup, takenAt, resumeQueued }: Loading): Promise<number> {
  const store = await Store.open(readSettings(StoreSettings, env), {
    schema: 'run_scheduler',
    entities: [],
    migrations,
    env,
    log: createLogger({ log_level: 'silent' }),
    publish: () => Promise.reject(new Error('They are relayed when the services start.')),
    ask: () => Promise.reject(new Error('No service is running.')),
    send: () => Promise.reject(new Error('They are sent when the services start.')),
  });
  return store
    .longTransaction(async (transaction) => {
      await requeueEvents(transaction, join(backup, EVENTS_FILE));
      const workspaces = await workspacesWithMembers(transaction);
      for (const workspace of workspaces) transaction.emit('workspace.restored', workspace, { taken_at: takenAt });
      return settleAfterRestore(transaction, resumeQueued);
    })
    .finally(() => store.close());
}

/** Returns how many tasks it ended. If it fails, the database is left empty. */
export function load(env: Environment, loading: Loading): Promise<number> {
  return withDatabase(env, async (client) => {
    await assertEmpty(client, env);
    const restore = await postgresProgram('pg_restore', client, env);
    await createSchemas(client);
    await restore(['--single-transaction', '--no-owner', join(loading.backup, DUMP)], loading.signal);
    try {
      await gatherStatistics(client);
      return await settle(env, loading);
    } catch (error) {
      await dropSchemas(client);
      throw error;
    }
  });
}
