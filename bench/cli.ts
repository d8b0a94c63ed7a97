import type { Stack, TestMachine } from '@retinue/testing';
import { execa } from 'execa';
import { printHeader, printAgainst, sample, timed } from './report.js';

/** Times a whole `retinue` process. */
export const timedCli = (machine: TestMachine, args: string[]): Promise<number> =>
  timed(async () => {
    const { exitCode, stderr } = await machine.cli(args);
    if (exitCode !== 0) throw new Error(stderr);
  });

export async function benchCli(stack: Stack): Promise<void> {
  const machine = await stack.startDaemon();
  await Promise.all(Array.from({ length: 10 }, () => stack.addAgent(machine)));
  const node = (program: string) =>
    sample(30, () => timed(() => execa(process.execPath, ['-e', program], { env: machine.env, extendEnv: false })));
  const retinue = (...args: string[]) => sample(30, () => timedCli(machine, args));

  printHeader('CLI, whole process (ms)', 'Samples', 'p50', 'p99', 'Bare Node p50', 'Ratio');
  printAgainst('`retinue --help`', await retinue('--help'), await node(''));
  printAgainst(
    '`retinue agent list`, 10 agents',
    await retinue('agent', 'list'),
    await node(`http.get('${stack.url}/healthz', (reply) => reply.resume())`),
  );
}
