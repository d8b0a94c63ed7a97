import { randomUUID } from 'node:crypto';
import { cpSync } from 'node:fs';
import { allPages } from '@retinue/client';
import { outcome, reached, run, sharedStack, start } from '@retinue/testing';
import { slow } from '../tiers.js';

let stack, api;

beforeAll(async () => {
  stack = await sharedStack();
  api = stack.owner.api;
});
afterAll(() => stack?.stop());

describe("a copy of a running daemon's home", () => {
  let first, copy, task, gate;

  beforeAll(async () => {
    first = await stack.startDaemon({ env: { RETINUE_DAEMON_DEVICE_NAME: 'first-laptop' } });
    gate = stack.standIns.gate();
    task = await reached(api, await start(api, await stack.addAgent(first), gate, { say: 'whole' }), 'running');
    copy = stack.addMachine();
    cpSync(first.profile.directory, copy.profile.directory, { recursive: true });
  });

  it('is refused, and told why', async () => {
    const { exitCode, stderr } = await copy.cli(['daemon', 'restart', '--now']);

    expect(stderr).toMatch(/Another daemon, on first-laptop .* is already running as this machine.*--daemon-id/);
    expect(exitCode).toBe(1);
    expect((await copy.cli(['daemon', 'status', '--output', 'json'])).json()).toEqual({ status: 'stopped' });
  });

  it('becomes a machine of its own as it was told', async () => {
    expect(await copy.cli(['daemon', 'start', '--daemon-id', 'second'])).toMatchObject({ exitCode: 0 });
    await copy.untilRuntimeIs('online', api);

    expect(copy.runtime.id).not.toBe(first.runtime.id);
  });

  it('has left the first daemon and its run alone', async () => {
    gate.open();

    expect(await outcome(api, task)).toMatchObject({ status: 'completed', text: 'whole' });
    expect((await allPages(api.listRuntimes)).find(({ id }) => id === first.runtime.id).status).toBe('online');
    expect(first.daemon.isRunning).toBe(true);
  });
});

slow.describe('a daemon that is frozen', () => {
  it('gives way to a successor, and is refused when it wakes', async () => {
    const first = await stack.startDaemon({ env: { RETINUE_DAEMON_HEARTBEAT_INTERVAL: '1h' } });
    const agent = await stack.addAgent(first);
    const successor = stack.addMachine({ env: { RETINUE_DAEMON_DEVICE_NAME: 'successor' } });
    successor.profile.saveEnrolment(first.profile.enrolment());
    process.kill(first.daemon.pid, 'SIGSTOP');
    try {
      expect(await successor.cli(['daemon', 'start'])).toMatchObject({ exitCode: 0 });
      expect(await run(api, agent, { say: 'mine' })).toMatchObject({ status: 'completed', text: 'mine' });
    } finally {
      process.kill(first.daemon.pid, 'SIGCONT');
    }

    await first.daemon.prints(/Another daemon, on successor/);
    expect(await run(api, agent)).toMatchObject({ status: 'completed' });
  });
});

it('restarts a daemon for its first workspace after the second, which was the current one, is deleted', async () => {
  const machine = await stack.startDaemon();
  const agent = await stack.addAgent(machine);
  const { slug } = await api.createWorkspace({ name: randomUUID() });
  for (const command of [`workspace switch ${slug}`, 'daemon restart', `workspace delete ${slug} --yes`])
    expect(await machine.cli(command.split(' '))).toMatchObject({ exitCode: 0 });

  expect(await machine.cli(['daemon', 'restart'])).toMatchObject({
    exitCode: 0,
    stderr: expect.stringMatching(/current workspace is gone[^]*The daemon is running/),
  });
  expect(await run(api, agent)).toMatchObject({ status: 'completed' });
});
