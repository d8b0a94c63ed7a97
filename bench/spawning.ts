/** Whole runs on one real daemon. */
import type { Stack } from '@retinue/testing';
import { AGENT_SETTINGS, prompt, startQuickMachine } from './quick-tool.js';
import { concurrently, printHeader, printRow, timed } from './report.js';
import { CPU_USERS, cpuDuring, residentMb } from './resources.js';
import { drain } from './run-latencies.js';
import { overRest, type Target } from './targets.js';

const RUNS = 1_000;

/** Forty clients, each starting a run and waiting for its end. */
async function runsPerSecond(targets: Target[], count: number): Promise<number> {
  const run = async (index: number): Promise<void> => {
    const target = targets[index % targets.length]!;
    await drain(target, await target.trigger(prompt('exit')));
  };
  return Math.round((count * 1000) / (await timed(() => concurrently(count, 40, run))));
}

export async function benchSpawning(stack: Stack): Promise<void> {
  const machine = await startQuickMachine(stack);
  const agents = await Promise.all(Array.from({ length: 4 }, () => stack.addAgent(machine, AGENT_SETTINGS)));
  const targets = agents.map(({ id }) => overRest(stack, id));

  await runsPerSecond(targets, RUNS / 4);
  let rate = 0;
  const cpu = await cpuDuring(stack, async () => (rate = await runsPerSecond(targets, RUNS)), [machine.daemon!.pid]);

  const users = [...CPU_USERS, 'Daemon'].map((name) => `${name} (ms)`);
  printHeader('One daemon spawning', 'A second', ...users, 'Services / daemon (MB)');
  printRow(
    'Whole runs',
    rate,
    ...cpu.map((ms) => (ms / RUNS).toFixed(1)),
    [stack.processes.standalone!, machine.daemon!].map(({ pid }) => residentMb(pid)).join(' / '),
  );
}
