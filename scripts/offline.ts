/**
 * Gets the servers, Chromium and the real coding tools, then runs Node with the given arguments in a network of their own.
 * A real tool under test then cannot reach its vendor, whatever its settings.
 */
import { chosenRigs } from '@retinue/harnesses/rigs/index';
import { obtainPrograms, SANDBOX_PROGRAMS } from '@retinue/system-packages';
import { installRealTool } from '@retinue/testing/real-tools';
import { enterTestNetwork } from '@retinue/testing/test-network';
import { execa } from 'execa';

const say = (line: string): void => console.error(line);

// Jest runs whatever file it is given whole, whichever tier that is in.
const namesFiles = process.argv.slice(2).some((word) => /^(\.\/)?(libs|services|test)\b/.test(word));
if (namesFiles && process.env.TIER === 'quick') delete process.env.TIER;

await obtainPrograms(['postgres', 'redis-server', 'nats-server', ...SANDBOX_PROGRAMS], say);
if (process.env.TIER !== 'quick') {
  // Only some tests need these, and they fail by themselves without them.
  if (!process.argv[2]?.endsWith('demo.js'))
    await obtainPrograms(
      ['sshd', 'ssh', 'git-lfs', 'tinyproxy', 'nginx', ...(process.env.CHROMIUM ? [] : (['chromium'] as const))],
      say,
    ).catch((error: Error) => say(error.message));
  for (const rig of chosenRigs(process.env.TOOLS)) await installRealTool(rig, say);
}

// Ctrl-C reaches the whole group. Staying alive through it lets the command clean up before the prompt returns.
process.on('SIGINT', () => undefined);

const network = enterTestNetwork();
const run = ([file, ...args]: string[], stdio: 'inherit' | 'ignore') =>
  execa(file!, args, { stdio, env: network?.env, reject: false });

const canConfine = network && !(await run([...network.command, 'true'], 'ignore')).failed;
if (!canConfine) say('This system offers no network namespace, so the network stays reachable.');
const { exitCode = 1 } = await run(
  [...(canConfine ? network.command : []), process.execPath, ...process.argv.slice(2)],
  'inherit',
);
process.exit(exitCode);
