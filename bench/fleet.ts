/** The same measurements on a small system and then on a large one, which is that system grown. */
import { setTimeout as delay } from 'node:timers/promises';
import { getAgent } from '@retinue/contracts';
import { GrpcClient, type Stack } from '@retinue/testing';
import { AGENT_SETTINGS, prompt, startQuickMachine } from './quick-tool.js';
import { concurrently, percentile, printHeader, printRow, sample, timed } from './report.js';
import { cpuDuring, redisUse, residentMb, sum } from './resources.js';
import { cancelToGone, outputOfTwenty, triggerToStart } from './run-latencies.js';
import { simulateFleet } from './simulated-daemon.js';
import { overRest } from './targets.js';

const MACHINES = 1_000;
const AGENTS = 10_000;
const PAST_TASKS = 1_000_000;
/** Half are one agent's, and the rest are spread over all the others. */
const QUEUED = 100_000;
const IDLE_MS = 20_000;

/** Copies of a real task, a year of them, are written straight into the database, as running them would take an hour. */
async function addHistory(stack: Stack, agentIds: string[]): Promise<void> {
  await stack.sql(
    `INSERT INTO run_scheduler.tasks (id, position, workspace_id, agent_id, conversation_id, originator_id, origin_kind, audience, prompt, priority,
       status, max_attempts, runtime_id, machine_id, receipt, session_id, result, usage, created_at, dispatched_at, completed_at)
     SELECT lpad(to_hex(n), 32, '0')::uuid, -n, workspace_id, ($1::uuid[])[n % ${agentIds.length} + 1], lpad(to_hex(n), 32, '0')::uuid,
       originator_id, origin_kind, audience, 'An earlier task', priority, status, 1, runtime_id, machine_id, receipt, session_id, result, usage, at, at, at
     FROM (SELECT * FROM run_scheduler.tasks WHERE status = 'completed' LIMIT 1) model,
       generate_series(${PAST_TASKS}, 1, -1) n, LATERAL (SELECT now() - n * interval '30 seconds' AS at) past`,
    [agentIds],
  );
}

export async function benchFleet(stack: Stack): Promise<void> {
  const { api, token, workspaceId: workspace_id } = stack.owner;
  const machine = await startQuickMachine(stack, { RETINUE_DAEMON_MAX_CONCURRENT_TASKS: '21' });
  const { id: agent_id } = await stack.addAgent(machine, { ...AGENT_SETTINGS, max_concurrent_tasks: 20 });
  const [target, grpc] = [overRest(stack, agent_id), new GrpcClient(stack.grpcAddress)];
  const read = (call: () => Promise<unknown>) => () => sample(200, () => timed(call));
  const latencies: Record<string, () => Promise<number[]>> = {
    'Trigger to tool started': () => triggerToStart(target),
    'Tool output to client, 20 runs streaming': () => outputOfTwenty(target),
    'Cancel to process tree gone': () => cancelToGone(target),
    'Get an agent, REST': read(() => api.getAgent({ agent_id })),
    'Get an agent, gRPC': read(() => grpc.call(getAgent, { workspace_id, agent_id }, token)),
    "An agent's latest 10 tasks": read(() => api.listTasks({ agent_id, limit: 10 })),
  };
  const state: Record<string, () => Promise<number>> = {
    'Idle CPU of services and stores (% of a core)': async () =>
      (100 * sum(await cpuDuring(stack, () => delay(IDLE_MS)))) / IDLE_MS,
    'Redis connections': async () => (await redisUse(stack)).connections,
    'Redis memory (MB)': async () => (await redisUse(stack)).kilobytes / 1024,
    "Services' memory (MB)": () => Promise.resolve(residentMb(stack.processes.standalone!.pid)),
  };
  async function measure() {
    const figures = { latencies: [] as number[][], state: [] as number[] };
    for (const take of Object.values(latencies)) figures.latencies.push(await take());
    for (const take of Object.values(state)) figures.state.push(await take());
    return figures;
  }

  // Or the small system would be measured cold, and the large one warm.
  await triggerToStart(target);
  const small = await measure();
  // Each machine has one slot, and never ends the task that takes it.
  const fleet = await simulateFleet(stack, MACHINES, 1);
  const agentIds: string[] = [];
  await concurrently(AGENTS, 16, async (index) => {
    const runtime_id = fleet.runtimeIds[index % MACHINES]!;
    agentIds.push((await api.createAgent({ ...AGENT_SETTINGS, name: `Agent ${index}`, runtime_id })).id);
  });
  await addHistory(stack, [agent_id, ...agentIds]);
  // The flooded agent shares the real daemon with the measured one, and its first task never ends.
  const flooded = await stack.addAgent(machine, { max_concurrent_tasks: 1 });
  await api.runAgent({ agent_id: flooded.id, prompt: prompt('hang') });
  const queuing = await timed(() =>
    concurrently(QUEUED + MACHINES, 100, (index) =>
      api.runAgent({ agent_id: index % 2 ? flooded.id : agentIds[(index / 2) % AGENTS]!, prompt: 'hold' }),
    ),
  );
  await stack.sql('VACUUM ANALYZE');
  const large = await measure();

  printHeader('A fleet (ms)', 'Small p50', 'p99', 'Large p50', 'p99', 'Large ÷ small');
  Object.keys(latencies).forEach((name, index) => {
    const cells = [small, large].flatMap((size) => [0.5, 0.99].map((at) => percentile(size.latencies[index]!, at)));
    printRow(name, ...cells.map((cell) => cell.toFixed(1)), `${(cells[2]! / cells[0]!).toFixed(2)}×`);
  });
  printHeader('A fleet', 'Small', 'Large');
  Object.keys(state).forEach((name, index) =>
    printRow(name, ...[small, large].map((size) => Number(size.state[index]!.toFixed(1)))),
  );
  printRow('Tasks queued a second', '', Math.round((1000 * (QUEUED + MACHINES)) / queuing));
  grpc.close();
  await fleet.stop();
}
