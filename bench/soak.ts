/** Steady mixed work for twenty minutes, to see that nothing grows but history. */
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Stack } from '@retinue/testing';
import { execa } from 'execa';
import { runToEnd } from './load.js';
import { AGENT_SETTINGS, prompt, startQuickMachine } from './quick-tool.js';
import { now, printHeader, printRow } from './report.js';
import { descriptorsOf, redisUse, residentMb } from './resources.js';
import { drain } from './run-latencies.js';
import { simulateFleet } from './simulated-daemon.js';
import { overRest } from './targets.js';

const MINUTES = 20;
const MINUTE_MS = 60_000;

const kilobytesIn = async (directory: string): Promise<number> =>
  // It complains of files that go while it counts, and still gives the total.
  Number.parseInt((await execa('du', ['-sk', directory], { reject: false })).stdout);

export async function benchSoak(stack: Stack): Promise<void> {
  const { api } = stack.owner;
  const machine = await startQuickMachine(stack, {
    RETINUE_DAEMON_KEEP_IDLE_FOR: '1m',
    RETINUE_DAEMON_SWEEP_INTERVAL: '20s',
  });
  const fleet = await simulateFleet(stack, 10, 20);
  const simulated = await Promise.all(
    fleet.runtimeIds.map((runtime_id) => api.createAgent({ ...AGENT_SETTINGS, name: runtime_id, runtime_id })),
  );
  const real = overRest(stack, (await stack.addAgent(machine, AGENT_SETTINGS)).id);
  const agentId = (index: number): string => simulated[index % simulated.length]!.id;

  const endsAt = now() + MINUTES * MINUTE_MS;
  async function repeat(everyMs: number, work: (index: number) => Promise<unknown>): Promise<void> {
    for (let index = 0; now() < endsAt; index += 1) await Promise.all([work(index), delay(everyMs)]);
  }
  const streams = await (await stack.nats()).jetstreamManager();
  async function printState(minute: number): Promise<void> {
    const processes = [stack.processes.standalone!.pid, machine.daemon!.pid];
    const [stored] = await stack.sql<{ tasks: string; transcripts: string; rest: string }>(
      `SELECT (SELECT count(*) FROM run_scheduler.tasks) AS tasks, size / 1024 AS transcripts,
         (pg_database_size(current_database()) - size) / 2 ^ 20 AS rest FROM pg_total_relation_size('run_scheduler.messages') size`,
    );
    printRow(
      minute,
      stored!.tasks,
      processes.map(residentMb).join(' / '),
      processes.map(descriptorsOf).join(' / '),
      (await redisUse(stack)).kilobytes,
      (await streams.streams.info('RETINUE_EVENTS')).state.messages,
      await kilobytesIn(join(stack.directory, 'servers', 'nats')),
      await kilobytesIn(join(machine.home, 'retinue_workspaces')),
      stored!.transcripts,
      Number(stored!.rest).toFixed(0),
    );
  }

  printHeader(
    'Minute',
    'Tasks',
    'Services / daemon (MB)',
    'Their descriptors',
    'Redis (KB)',
    'Events held',
    'NATS files (KB)',
    'Run directories (KB)',
    'Transcripts (KB)',
    'Rest of Postgres (MB)',
  );
  const watching = new AbortController();
  const viewer = async (): Promise<void> => {
    for await (const _ of api.watchWorkspace({}, watching.signal));
  };
  await Promise.race([
    viewer(),
    Promise.all([
      repeat(50, (index) => runToEnd(stack, agentId(index))),
      repeat(500, async () => drain(real, await real.trigger(prompt('talk', 10)))),
      repeat(2_000, async () => real.cancel(await real.trigger(prompt('hang')))),
      repeat(100, (index) => api.getAgent({ agent_id: agentId(index) })),
      repeat(2_000, (index) => api.updateAgent({ agent_id: agentId(index), description: `Edit ${index}` })),
      // Retention is a day at the least, so tasks that ended a minute ago are made a day older.
      repeat(10_000, () =>
        stack.sql(`UPDATE run_scheduler.tasks SET completed_at = completed_at - interval '1 day'
          WHERE completed_at < now() - interval '1 minute' AND transcript_expired_at IS NULL`),
      ),
      repeat(2 * MINUTE_MS, (index) => printState(2 * index)),
    ]),
  ]);
  await printState(MINUTES);
  watching.abort();
  await fleet.stop();
}
