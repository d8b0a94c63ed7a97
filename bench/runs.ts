/** The run path, measured with the quick tool. */
import { readFileSync } from 'node:fs';
import type { Stack } from '@retinue/testing';
import { installQuickTool, next, prompt } from './quick-tool.js';
import { now, printHeader, printLatency, printRow, sample, timed } from './report.js';
import { overGrpc, overRest, startFloor, type Target } from './targets.js';

const SAMPLES = 200;
const BURST = 600;
const KIB = 1024;

async function drain(target: Target, taskId: string): Promise<void> {
  for await (const _ of target.follow(taskId));
}

const triggerToStart = (target: Target, promptBytes = 0, count = SAMPLES) =>
  sample(count, async () => {
    const sentAt = now();
    const [startedAt, taskId] = await Promise.all([
      next('started'),
      target.trigger(`${prompt('exit')} ${'x'.repeat(promptBytes)}`),
    ]);
    await drain(target, taskId);
    return startedAt - sentAt;
  });

async function outputToClient(target: Target, padding = 0, count = SAMPLES): Promise<number[]> {
  const delays: number[] = [];
  let pending = '';
  for await (const text of target.follow(await target.trigger(prompt('talk', count + 20, padding)))) {
    const pieces = (pending + text).split(';');
    pending = pieces.pop()!;
    delays.push(...pieces.map((piece) => now() - Number.parseFloat(piece) * 1000));
  }
  return delays.slice(-count);
}

const cancelToGone = (target: Target) =>
  sample(SAMPLES / 2, async () => {
    const [, taskId] = await Promise.all([next('started'), target.trigger(prompt('hang'))]);
    const sentAt = now();
    const [goneAt] = await Promise.all([next('gone'), target.cancel(taskId)]);
    await drain(target, taskId);
    return goneAt - sentAt;
  });

/** Forty clients, each starting a run and waiting for its end. */
async function runsPerSecond(targets: Target[]): Promise<number> {
  let left = BURST;
  const client = async (_: unknown, index: number): Promise<void> => {
    const target = targets[index % targets.length]!;
    while (left-- > 0) await drain(target, await target.trigger(prompt('exit')));
  };
  return (BURST * 1000) / (await timed(() => Promise.all(Array.from({ length: 40 }, client))));
}

const residentMb = (pid: number): number =>
  Math.round(Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / KIB);

export async function benchRuns(stack: Stack): Promise<void> {
  const tool = await installQuickTool(stack);
  const machine = await stack.startDaemon({ tool });
  const memory = () => [stack.processes.standalone!, machine.daemon!].map(({ pid }) => residentMb(pid));
  const atStart = memory();

  const configuration = {
    instructions: 'Review carefully. '.repeat(100),
    custom_env: { API_KEY: 'a-secret-for-the-benchmark' },
    mcp_config: { mcpServers: { docs: { command: 'docs-mcp' } } },
  };
  const agents = await Promise.all(Array.from({ length: 4 }, () => stack.addAgent(machine, configuration)));
  const [rest, grpc] = [overRest(stack, agents[0]!.id), overGrpc(stack, agents[0]!.id)];
  const floor = await startFloor(stack, tool);
  try {
    const compare = async (name: string, measure: (target: Target) => Promise<number[]>): Promise<void> => {
      const base = await measure(floor);
      printLatency(`${name}, REST`, await measure(rest), base);
      printLatency(`${name}, gRPC`, await measure(grpc), base);
    };
    printHeader('Run path (ms)', 'Samples', 'p50', 'p99', 'Floor p50', 'Ratio');
    await compare('Trigger to tool started', triggerToStart);
    await compare('The same with a 400 KiB prompt', (target) => triggerToStart(target, 400 * KIB, 20));
    const viaCli = await sample(20, async () => {
      const sentAt = now();
      const [startedAt] = await Promise.all([
        next('started'),
        machine.cli(['agent', 'run', agents[0]!.id, '--prompt', prompt('exit'), '--wait']),
      ]);
      return startedAt - sentAt;
    });
    printLatency('Trigger to tool started, CLI', viaCli);
    await compare('Tool output to client', outputToClient);
    await compare('The same with 64 KiB messages', (target) => outputToClient(target, 64 * KIB, 100));
    await compare('Cancel to process tree gone', cancelToGone);

    const [base, product] = [
      await runsPerSecond([floor]),
      await runsPerSecond(agents.map(({ id }) => overRest(stack, id))),
    ];
    printHeader('Throughput', 'Retinue', 'Floor', 'Share of floor');
    printRow(
      'Whole runs a second, one daemon spawning',
      Math.round(product),
      Math.round(base),
      `${Math.round((100 * product) / base)}%`,
    );

    printHeader('Resident memory (MB)', 'All services in one process', 'Daemon');
    printRow('After start', ...atStart);
    printRow('After the rows above', ...memory());
  } finally {
    await floor.stop();
  }
}
