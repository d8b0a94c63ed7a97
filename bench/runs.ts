/** The run path on one real daemon. */
import type { Stack } from '@retinue/testing';
import { AGENT_SETTINGS, next, prompt, startQuickMachine } from './quick-tool.js';
import { now, printHeader, printLatency, sample, withWarmUp } from './report.js';
import { cpuDuring, sum } from './resources.js';
import { cancelToGone, outputOfTwenty, outputToClient, triggerToStart } from './run-latencies.js';
import { overGrpc, overRest, type Target } from './targets.js';

const KIB = 1024;

type Measure = (target: Target) => Promise<number[]>;

export async function benchRuns(stack: Stack): Promise<void> {
  const machine = await startQuickMachine(stack);
  const cpuMs = async (work: () => Promise<unknown>) => sum(await cpuDuring(stack, work, [machine.daemon!.pid]));

  const agent = await stack.addAgent(machine, { ...AGENT_SETTINGS, max_concurrent_tasks: 20 });
  const interfaces = { REST: overRest(stack, agent.id), gRPC: overGrpc(stack, agent.id) };

  /**
   * @param made How many operations it takes to get so many samples.
   * @param rounds In each, the interfaces take a turn, so that a slow spell weighs on both alike.
   */
  const compare = async (name: string, measure: Measure, made = withWarmUp, rounds = 1) => {
    const rows = Object.entries(interfaces).map(([via, target]) => ({
      via,
      target,
      samples: [] as number[],
      cpu: 0,
    }));
    for (let round = 0; round < rounds; round += 1) {
      for (const row of rows) row.cpu += await cpuMs(async () => row.samples.push(...(await measure(row.target))));
    }
    for (const { via, samples, cpu } of rows)
      printLatency(`${name}, ${via}`, samples, (cpu / made(samples.length)).toFixed(1));
  };
  printHeader('Run path (ms)', 'Samples', 'p50', 'p99', 'CPU');
  await compare('Trigger to tool started', (target) => triggerToStart(target, 0, 60), withWarmUp, 5);
  await compare('The same with a 400 KiB prompt', (target) => triggerToStart(target, 400 * KIB, 20));
  const viaCli = await sample(20, async () => {
    const sentAt = now();
    const [startedAt] = await Promise.all([
      next('started'),
      machine.cli(['agent', 'run', agent.id, '--prompt', prompt('exit'), '--wait']),
    ]);
    return startedAt - sentAt;
  });
  printLatency('Trigger to tool started, CLI', viaCli, '');
  await compare('Tool output to client', outputToClient, Number);
  await compare('The same with 64 KiB messages', (target) => outputToClient(target, 64 * KIB, 100), Number);
  await compare('The same with 20 runs streaming', outputOfTwenty, Number);
  await compare('Cancel to process tree gone', cancelToGone);
}
