/**
 * Each pair of files in `releases/` was made once, by running that commit with a daemon and killing it in mid-work.
 * The SQL is its database. The JSON has its JetStream's consumers and events, and the ids that its API gave out.
 */
import { readFileSync } from 'node:fs';
import { EVENTS, PARKED } from '@retinue/bus';
import { schemaOf, SERVICES } from '@retinue/contracts';
import { Stack } from '@retinue/testing';
import { Redis } from 'ioredis';

/** The releases ran with these keys. */
export const KEYS = {
  RETINUE_SECRET_KEYS: `example:${Buffer.alloc(32).toString('base64url')}`,
  RETINUE_SECRET_KEYS_FILE: undefined,
  RETINUE_AUDIT_KEY: 'an-example-key-for-the-audit-log-of-this-test',
};

const fileOf = (name) => readFileSync(new URL(`releases/${name}`, import.meta.url), 'utf8');

export const factsOf = (commit) => JSON.parse(fileOf(`${commit}.json`));

export async function emptyStores(stack) {
  await stack.sql(`DROP SCHEMA IF EXISTS ${SERVICES.map(schemaOf).join()} CASCADE`);
  const { streams } = await (await stack.nats()).jetstreamManager();
  for (const name of await streams.names().next()) await streams.delete(name);
  const redis = new Redis(stack.servers.env.RETINUE_REDIS_URL);
  await redis.flushall().finally(() => redis.disconnect());
}

/** Queued tasks and silent machines expire, so the stored times move up to now. Those of the audit log are signed. */
async function bringTimesForward(stack, takenAt) {
  const tables = await stack.sql(
    `SELECT format('%I.%I', table_schema, table_name) AS name,
       string_agg(format('%1$I = %1$I + (now() - %2$L::timestamptz)', column_name, $1::text), ', ') AS changes
     FROM information_schema.columns
     WHERE data_type = 'timestamp with time zone' AND table_schema = ANY($2) AND table_name <> 'records' GROUP BY 1`,
    [takenAt, SERVICES.map(schemaOf)],
  );
  await stack.sql(tables.map(({ name, changes }) => `UPDATE ${name} SET ${changes};`).join(''));
}

async function fillJetStream(stack, { consumers, events }) {
  const nats = await stack.nats();
  const manager = await nats.jetstreamManager();
  await manager.streams.add({ name: EVENTS, subjects: ['events.>'], retention: 'interest' });
  await manager.streams.add({ name: PARKED, subjects: ['parked.>'] });
  for (const [durable_name, filter_subject] of Object.entries(consumers))
    await manager.consumers.add(EVENTS, { durable_name, filter_subject, ack_policy: 'explicit' });
  for (const { subject, body } of events)
    await nats.jetstream().publish(subject, JSON.stringify(body), { msgID: body.id });
}

/** Returns a stack whose stores are as that commit left them, and on which no service runs. */
export async function storesOf(commit) {
  const stack = await Stack.start({ env: { ...KEYS, RETINUE_FETCH_ALLOWED_NETWORKS: '127.0.0.1' } });
  await stack.processes.standalone.stop();
  await emptyStores(stack);
  const facts = factsOf(commit);
  await stack.sql(fileOf(`${commit}.sql`));
  await bringTimesForward(stack, facts.taken_at);
  await fillJetStream(stack, facts);
  return stack;
}
