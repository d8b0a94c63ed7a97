/** Reading and writing agents through each interface, as the workspace grows. */
import { randomUUID } from 'node:crypto';
import { createAgent, getAgent, listAgents, updateAgent } from '@retinue/contracts';
import { GrpcClient, until, type Stack } from '@retinue/testing';
import { timedCli } from './cli.js';
import { percentile, printHeader, printRow, sample, timed } from './report.js';

const SIZES = [10, 100, 10_000];
const SAMPLES = 200;
const CLI_SAMPLES = 12;

const pick = <Item>(items: Item[]): Item => items[Math.floor(Math.random() * items.length)]!;

export async function benchAgents(stack: Stack): Promise<void> {
  const machine = await stack.startDaemon();
  const { api, token, workspaceId: workspace_id } = stack.owner;
  const grpc = new GrpcClient(stack.grpcAddress);
  const runtime_id = machine.runtime.id;
  const instructions = 'Read the diff and its tests before you comment. '.repeat(20);
  const fresh = () => ({ name: randomUUID(), runtime_id, instructions });
  const ids: string[] = [];
  const change = () => ({ agent_id: pick(ids), description: randomUUID() });

  const overNetwork = (call: () => Promise<unknown>) => () => sample(SAMPLES, () => timed(call));
  const overCli =
    (args: () => string[], count = CLI_SAMPLES) =>
    () =>
      sample(count, () => timedCli(machine, ['agent', ...args()]));
  const rows = {
    'Get, REST': overNetwork(() => api.getAgent({ agent_id: pick(ids) })),
    'Get, gRPC': overNetwork(() => grpc.call(getAgent, { workspace_id, agent_id: pick(ids) }, token)),
    'Get, CLI': overCli(() => ['get', pick(ids)]),
    'List a page of 50, REST': overNetwork(() => api.listAgents()),
    'List a page of 50, gRPC': overNetwork(() => grpc.call(listAgents, { workspace_id }, token)),
    'List them all, CLI': overCli(() => ['list'], 6),
    'Update, REST': overNetwork(() => api.updateAgent(change())),
    'Update, gRPC': overNetwork(() => grpc.call(updateAgent, { workspace_id, ...change() }, token)),
    'Update, CLI': overCli(() => ['update', pick(ids), '--description', randomUUID()]),
    'Create, REST': overNetwork(() => api.createAgent(fresh())),
    'Create, gRPC': overNetwork(() => grpc.call(createAgent, { workspace_id, ...fresh() }, token)),
    'Create, CLI': overCli(() => [
      'create',
      '--name',
      randomUUID(),
      '--runtime-id',
      runtime_id,
      '--instructions',
      instructions,
    ]),
  };

  const medians = new Map<string, number[]>(Object.keys(rows).map((name) => [name, []]));
  // The first size is measured twice and kept once, so that the smallest workspace does not also pay for the warm-up.
  for (const [round, size] of [SIZES[0]!, ...SIZES].entries()) {
    let missing = size - ids.length;
    await Promise.all(
      Array.from({ length: 16 }, async () => {
        while (missing-- > 0) ids.push((await api.createAgent(fresh())).id);
      }),
    );
    await until(
      'the audit log to catch up',
      async () => (await stack.sql('SELECT FROM agent_config.outbox LIMIT 1')).length === 0,
    );
    for (const [name, measure] of Object.entries(rows)) {
      const median = percentile(await measure(), 0.5);
      if (round > 0) medians.get(name)!.push(median);
    }
    // No operation deletes an agent, and the next size must be exact.
    await stack.sql('DELETE FROM agent_config.agents WHERE id <> ALL($1)', [ids]);
    await stack.sql('DELETE FROM access.grants WHERE agent_id <> ALL($1)', [ids]);
  }

  printHeader('Agents, p50 (ms)', ...SIZES.map((size) => `${size.toLocaleString('en')} agents`), '10,000 against 100');
  for (const [name, values] of medians)
    printRow(name, ...values.map((value) => value.toFixed(1)), `${(values[2]! / values[1]!).toFixed(2)}×`);
}
