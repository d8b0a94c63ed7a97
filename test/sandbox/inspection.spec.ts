import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { built, sharedStack } from '@retinue/testing';
import { execa } from 'execa';
import { ACCOUNTS, startMachine, webServer } from './set-up.js';

const GUARANTEES = ['files', 'toolchains', 'model_keys', 'network', 'git', 'resources'];
const verdictsIn = (printed) => GUARANTEES.map((name) => new RegExp(`^(ok|FAIL) +${name} `, 'm').exec(printed)?.[1]);

let stack, site, service;
beforeAll(
  async () =>
    ([stack, site, service] = await Promise.all([sharedStack(), webServer('public.test'), webServer('localhost')])),
);
afterAll(async () => {
  for (const server of [site, service]) server.stop();
  await stack.stop();
});

describe.each(ACCOUNTS)("on %s's daemon", (account) => {
  let machine, agent;
  const shell = (command, options) => machine.cli(['agent', 'shell', agent.name, '--', 'sh', '-c', command], options);

  beforeAll(async () => {
    machine = await startMachine(stack, {
      account,
      env: { ANTHROPIC_API_KEY: 'marker-of-a-model-key' },
      prepare: (made) =>
        ['.ssh/id_ed25519', '.claude/.credentials.json'].forEach((name) => made.writeToolFile(name, '{"marker":1}')),
    });
    await machine.daemon.stop();
    // By a flag, which the shell can only learn from the daemon.
    machine.daemon = machine.launch([
      'daemon',
      'start',
      '--foreground',
      '--allow-host',
      'unused.test',
      '--allow-host',
      `localhost:${service.port}`,
    ]);
    await machine.daemon.prints(/"msg":"ready"/);
    await machine.untilRuntimeIs('online', stack.owner.api);
    agent = await stack.addAgent(machine, {
      network: 'restricted',
      custom_env: { SERVICE_KEY: 'marker-of-a-variable' },
    });
  });
  afterAll(() => machine.daemon.stop());

  it("opens the agent's sandbox with the running daemon's settings, and with no variable, credential or token", async () => {
    const { stdout, stderr, exitCode } = await shell(
      `cat; env; cat ~/.ssh/* ~/.claude/.credentials.json; curl -s ${service.url}; curl -s ${site.url}; exit 7`,
      { input: 'typed\n' },
    );
    expect(exitCode).toBe(7);
    expect(stdout).toMatch(/^typed\n[^]*hello from localhost/);
    expect(stdout).not.toMatch(/marker|RETINUE_TOKEN|hello from public/);
    expect(stderr).toContain('--allow-host public.test');
    expect(readdirSync(join(machine.home, 'retinue_workspaces')).filter((name) => !name.startsWith('.'))).toEqual([]);
  });

  it('passes each guarantee in doctor', async () => {
    const { stdout, exitCode } = await machine.cli(['doctor']);
    expect([exitCode, verdictsIn(stdout), stdout]).toEqual([0, GUARANTEES.map(() => 'ok'), stdout]);
  });
});

it('gives an interactive shell a terminal of its own', async () => {
  const machine = await startMachine(stack);
  const { name } = await stack.addAgent(machine);
  const command = `'${process.execPath}' '${built('cli')}' agent shell '${name}'`;
  const terminal = execa('/usr/bin/script', ['-qec', command, '/dev/null'], {
    env: machine.env,
    extendEnv: false,
    reject: false,
  });
  terminal.stdout.once('data', () => terminal.stdin.write('[ -t 0 ] && echo "jobs: $((6 * 7)) $-"; exit 3\n'));
  const { stdout, exitCode } = await terminal;
  await machine.daemon.stop();
  expect([exitCode, stdout]).toEqual([3, expect.stringMatching(/jobs: 42 \w*m/)]);
});

it('fails all but the toolchains in doctor with --isolation none', async () => {
  const machine = await startMachine(stack, { account: 'ordinary', env: { RETINUE_DAEMON_ISOLATION: 'none' } });
  const { stdout, exitCode } = await machine.cli(['doctor']);
  await machine.daemon.stop();
  expect([exitCode, verdictsIn(stdout)]).toEqual([
    1,
    GUARANTEES.map((name) => (name === 'toolchains' ? 'ok' : 'FAIL')),
  ]);
});
