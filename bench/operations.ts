/** What watching and backing up cost: trace context on a request, and then scrapes, retention and a backup with a long history. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { nodeTransport, createClient, type Transport } from '@retinue/client';
import { until, type Stack } from '@retinue/testing';
import { runToEnd } from './load.js';
import { concurrently, percentile, printHeader, printRow, sample, timed } from './report.js';
import { cpuDuring } from './resources.js';
import { simulateFleet } from './simulated-daemon.js';

const READS = 6_000;
const PAST_TASKS = 1_000_000;
const QUEUED_TASKS = 100_000;
const WAITING_AGENTS = 1_000;
const EXPIRED_TASKS = 10_000;
const TRACEPARENT = `00-${'1'.repeat(32)}-${'2'.repeat(16)}-01`;

/** A request with a `traceparent` turns on Node's promise hooks for good, so it comes second. */
async function benchTraceContext(stack: Stack): Promise<void> {
  const { api, token, workspaceId } = stack.owner;
  const task_id = (await api.listTasks({})).items[0]!.id;
  const transport: Transport = (request) =>
    nodeTransport({ ...request, headers: { ...request.headers, traceparent: TRACEPARENT } });
  const clients = { Without: api, With: createClient({ serverUrl: stack.url, token, workspaceId, transport }) };

  printHeader('Reading a task', "Services' CPU (µs)");
  for (const [name, client] of Object.entries(clients)) {
    const read = () => concurrently(READS, 50, () => client.getTask({ task_id }));
    await read();
    const [servicesMs] = await cpuDuring(stack, read);
    printRow(`${name} trace context`, Math.round((1000 * servicesMs!) / READS));
  }
}

/** Copies of the one task that has run: past ones a second apart, and queued ones for agents whose runtime is offline. */
async function addHistory(stack: Stack): Promise<void> {
  await stack.sql(
    `SET search_path = run_scheduler;
     INSERT INTO tasks (id, workspace_id, agent_id, conversation_id, originator_id, origin_kind, audience, prompt, priority, status, max_attempts, completed_at)
     SELECT lpad(to_hex(n), 32, '0')::uuid, workspace_id, agent_id, conversation_id, originator_id, origin_kind, audience, prompt, priority, status, 1,
       now() - interval '2 days' - n * interval '1 second'
     FROM tasks, generate_series(1, ${PAST_TASKS}) n;
     WITH waiting AS (
       INSERT INTO scheduled_agents (agent_id, workspace_id, owner_id, runtime_id, max_concurrent_tasks, revision, waiting)
       SELECT gen_random_uuid(), workspace_id, owner_id, runtime_id, 1, 1, true FROM scheduled_agents, generate_series(1, ${WAITING_AGENTS}) RETURNING *
     )
     INSERT INTO tasks (id, workspace_id, agent_id, conversation_id, originator_id, origin_kind, audience, prompt, priority, status, max_attempts)
     SELECT gen_random_uuid(), workspace_id, agent_id, gen_random_uuid(), owner_id, 'direct', 'managers', 'Waiting', 2, 'queued', 1
     FROM generate_series(1, ${QUEUED_TASKS / WAITING_AGENTS}) n, waiting ORDER BY n;
     ANALYZE`,
  );
}

async function scrapeMs(stack: Stack): Promise<number> {
  const port = /"probe_port":(\d+)/.exec(readFileSync(stack.host.profile.path('server', 'retinue.log'), 'utf8'))![1]!;
  const scrape = async (): Promise<void> => {
    const metrics = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
    if (!metrics.includes(`retinue_queue_depth{runtime="offline"} ${QUEUED_TASKS}\n`))
      throw new Error('A scrape missed the queue.');
  };
  return percentile(await sample(12, () => timed(scrape)), 0.5);
}

async function expiriesEachSecond(stack: Stack): Promise<number> {
  await stack.processes.standalone!.stop();
  await stack.up({ RETINUE_TRANSCRIPT_RETENTION: '1d' });
  const last = `SELECT FROM run_scheduler.tasks WHERE id = lpad(to_hex(${PAST_TASKS - EXPIRED_TASKS + 1}), 32, '0')::uuid
    AND transcript_expired_at IS NOT NULL`;
  return (
    (1000 * EXPIRED_TASKS) /
    (await timed(() => until('the expiries', async () => (await stack.sql(last)).length, 120_000)))
  );
}

export async function benchOperations(stack: Stack): Promise<void> {
  const fleet = await simulateFleet(stack, 1, 1);
  await runToEnd(stack, (await stack.owner.api.createAgent({ name: 'Agent', runtime_id: fleet.runtimeIds[0]! })).id);
  await fleet.stop();
  await benchTraceContext(stack);

  await addHistory(stack);
  printHeader('With 1,000,000 past tasks and 100,000 queued', 'Measured');
  printRow('A scrape of all services, p50 (ms)', Math.round(await scrapeMs(stack)));
  const backupMs = await timed(async () => {
    const { exitCode, stderr } = await stack.host.cli(['admin', 'backup', join(stack.directory, 'backup')]);
    if (exitCode !== 0) throw new Error(stderr);
  });
  printRow('A backup, with no transcripts (s)', (backupMs / 1000).toFixed(1));
  printRow('Tasks expired each second, with no transcripts', Math.round(await expiriesEachSecond(stack)));
}
