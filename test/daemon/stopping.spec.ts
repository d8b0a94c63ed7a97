import { ended, reached, sharedStack, start, until } from '@retinue/testing';

let stack, api;

beforeAll(async () => {
  stack = await sharedStack();
  api = stack.owner.api;
});
afterAll(() => stack?.stop());

async function busyMachine(env) {
  const machine = await stack.startDaemon({ env });
  const agent = await stack.addAgent(machine);
  const gate = stack.standIns.gate();
  const task = await reached(api, await start(api, agent, gate), 'running');
  return { machine, agent, gate, task };
}

const INTERRUPTED = { status: 'failed', failure_reason: 'runtime_recovery' };
const draining = (machine) => machine.untilRuntimeIs('offline', api);

it('lets runs finish, says which it waits for, and takes no new work', async () => {
  const { machine, agent, gate, task } = await busyMachine();
  const stop = machine.launch(['daemon', 'stop']);
  await stop.prints(new RegExp(`up to 10m for these runs:\n  ${agent.name}, task ${task.id}`));
  await draining(machine);
  const next = await start(api, agent);
  expect((await machine.cli(['daemon', 'status', '--output', 'json'])).json()).toMatchObject({
    status: 'draining',
    runs: [{ task_id: task.id }],
  });

  gate.open();
  expect([(await stop.exited).exitCode, (await machine.daemon.exited).exitCode]).toEqual([0, 0]);
  expect(await api.getTask({ task_id: task.id })).toMatchObject({ status: 'completed' });
  expect(await api.getTask({ task_id: next.id })).toMatchObject({ status: 'queued', wait_reason: 'runtime_offline' });
});

it.each([
  [['--now'], {}],
  [['--timeout', '300ms'], {}],
  [[], { RETINUE_DAEMON_DRAIN_TIMEOUT: '300ms' }],
  [['--now'], { RETINUE_DAEMON_DRAIN_ON_SIGTERM: 'true' }],
])('ends the runs that are left, with %j and %j', async (flags, env) => {
  const { machine, task } = await busyMachine(env);
  expect(await machine.cli(['daemon', 'stop', ...flags])).toMatchObject({ exitCode: 0 });
  expect(await api.getTask({ task_id: task.id })).toMatchObject(INTERRUPTED);
});

it("waits longer than the daemon's own limit when told to, and still hears a cancel", async () => {
  const { machine, task } = await busyMachine({ RETINUE_DAEMON_DRAIN_TIMEOUT: '0' });
  expect(await machine.cli(['daemon', 'stop', '--timeout', 'soon'])).toMatchObject({ exitCode: 1 });
  const stop = machine.launch(['daemon', 'stop', '--timeout', '1h']);
  await draining(machine);
  const { stopping_by } = (await machine.cli(['daemon', 'status', '--output', 'json'])).json();
  expect(Date.parse(stopping_by) - Date.now()).toBeGreaterThan(50 * 60_000);

  await api.cancelTask({ task_id: task.id });
  expect((await stop.exited).exitCode).toBe(0);
});

it('stops at once on SIGTERM, and on a second Ctrl-C', async () => {
  const [first, second] = [await busyMachine(), await busyMachine()];
  await first.machine.daemon.stop('SIGTERM');
  process.kill(second.machine.daemon.pid, 'SIGINT');
  await draining(second.machine);
  expect(await api.getTask({ task_id: second.task.id })).toMatchObject({ status: 'running' });
  await second.machine.daemon.stop('SIGINT');

  for (const { task } of [first, second]) expect(await ended(api, task)).toMatchObject(INTERRUPTED);
});

it('drains before a restart, and then takes the work that waited', async () => {
  const { machine, agent, gate, task } = await busyMachine();
  const restart = machine.launch(['daemon', 'restart']);
  await draining(machine);
  const next = await start(api, agent);
  gate.open();

  await until('the restart', () => !restart.isRunning);
  for (const each of [task, next]) expect(await ended(api, each)).toMatchObject({ status: 'completed', attempt: 1 });
});

it('tells a run that asks its port nothing of other runs', async () => {
  const { machine, task } = await busyMachine();
  const told = await (
    await fetch(`http://127.0.0.1:${machine.profile.daemonProcess.running().port}/status?key=`)
  ).text();
  expect(told).toContain('"running_tasks":1');
  expect(told).not.toContain(task.id);
});

it('stays restricted through a restart, until it is told otherwise', async () => {
  const machine = stack.addMachine();
  const networkAfter = async (...args) => {
    expect(await machine.cli(['daemon', ...args])).toMatchObject({ exitCode: 0 });
    return (await machine.cli(['daemon', 'status', '--output', 'json'])).json().tools[0].sandbox.network;
  };
  expect(await networkAfter('start', '--network', 'restricted')).toBe('restricted');
  expect(await networkAfter('restart', '--allow-host', 'localhost:5432')).toBe('restricted');
  expect(await networkAfter('restart', '--network', 'internet')).toBe('internet');
});
