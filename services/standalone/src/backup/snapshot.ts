/** One moment of a running system: the database, and the events that have left it and are not yet handled. */
import { open, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { EVENTS, PARKED, storedMessages, type Bus } from '@retinue/bus';
import { writePrivateFile } from '@retinue/home';
import type { Environment } from '@retinue/observability';
import type pg from 'pg';
import { onBus } from '../admin.js';
import { exportSnapshot, schemasWithTables, whileOutboxesAreLocked } from './backup.queries.js';
import { DUMP, EVENTS_FILE } from './files.js';
import { postgresProgram, withDatabase } from './postgres.js';

/** So few can be read while the outboxes are locked. */
const FEW_EVENTS = 200;
const CATCH_UP_ROUNDS = 5;
/** Every release has had these. A system that has yet to be upgraded lacks the others, and can be backed up all the same. */
const FIRST_SCHEMAS = ['access', 'agent_config', 'mcp_registry', 'run_scheduler', 'audit'];

/** Returns a function that appends what the streams have gained since its last call, and says how much that was. */
function eventCopier(bus: Bus, file: FileHandle): () => Promise<number> {
  // Parked events are read second, so that one which is being parked is seen in either stream.
  const positions = new Map([EVENTS, PARKED].map((stream) => [stream, 0]));
  return async () => {
    let copied = 0;
    for (const [stream, after] of positions) {
      for await (const message of storedMessages(bus, stream, { after })) {
        await file.appendFile(`${message.string()}\n`);
        positions.set(stream, message.seq);
        copied += 1;
      }
    }
    return copied;
  };
}

/**
 * An event is in an outbox, or else in JetStream, until its effects are committed. While the outboxes are locked none can
 * enter or leave them, so the streams and a snapshot that are read meanwhile miss no event, and hold none from later.
 */
async function captureMoment(
  env: Environment,
  reader: pg.Client,
  schemas: string[],
  copyEvents: () => Promise<number>,
) {
  for (let round = 0; round < CATCH_UP_ROUNDS; round++) if ((await copyEvents()) <= FEW_EVENTS) break;
  return withDatabase(env, (locker) =>
    whileOutboxesAreLocked(locker, schemas, async () => {
      await copyEvents();
      return exportSnapshot(reader);
    }),
  ).catch((cause: Error) => {
    throw new Error(`No consistent snapshot could be taken: ${cause.message}`, { cause });
  });
}

/** Writes the dump and the events into the directory, and returns the moment that they show. */
export function saveSnapshot(directory: string, env: Environment, signal: AbortSignal): Promise<string> {
  return withDatabase(env, async (reader) => {
    const present = await schemasWithTables(reader);
    const missing = FIRST_SCHEMAS.filter((schema) => !present.includes(schema));
    if (missing.length > 0)
      throw new Error(`This database is not that of a whole Retinue: it has no tables for ${missing.join(', ')}.`);
    const dump = await postgresProgram('pg_dump', reader, env);

    const events = await open(join(directory, EVENTS_FILE), 'wx', 0o600);
    const snapshot = await onBus(env, (bus) => captureMoment(env, reader, present, eventCopier(bus, events)))
      .then((exported) => events.sync().then(() => exported))
      .finally(() => events.close());
    // Made first, so that it is private from the start.
    writePrivateFile(join(directory, DUMP), '');
    await dump(['--format=custom', `--snapshot=${snapshot.id}`, `--file=${join(directory, DUMP)}`], signal);
    return snapshot.at.toISOString();
  });
}
