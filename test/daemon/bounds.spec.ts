import { appendFileSync, existsSync, statSync, writeFileSync } from 'node:fs';
import { LinkProxy, outcome, reached, run, Stack, start, until } from '@retinue/testing';

const MIB = 2 ** 20;
let stack, api;

beforeAll(async () => {
  stack = await Stack.start({ env: { RETINUE_LOG_MAX_MB: '1' } });
  api = stack.owner.api;
});
afterAll(() => stack?.stop());

const status = async (machine) => (await machine.cli(['daemon', 'status', '--output', 'json'])).json();

describe('a daemon takes no new work', () => {
  it('while too much waits to be delivered, and loses none of it', async () => {
    const proxy = await LinkProxy.start(stack.url);
    const machine = await stack.startDaemon({
      env: { RETINUE_SERVER_URL: proxy.url, RETINUE_DAEMON_SPOOL_LIMIT_MB: '1' },
    });
    const agent = await stack.addAgent(machine);
    const gate = stack.standIns.gate();
    const calls = Array.from({ length: 8 }, () => ({ shell: 'head -c 200000 /dev/zero | tr "\\0" x' }));
    const task = await reached(api, await start(api, agent, gate, ...calls), 'running');
    proxy.cut();
    gate.open();

    await until('the pause', async () => (await status(machine)).status === 'paused');
    expect((await status(machine)).paused).toMatch(/More than 1 MiB of transcripts wait/);
    const next = await start(api, agent);
    proxy.restore();
    expect((await outcome(api, task)).outputs).toEqual(calls.map(() => 'x'.repeat(200_000)));
    expect(await outcome(api, next)).toMatchObject({ status: 'completed' });
    expect(await status(machine)).toMatchObject({ status: 'running', undelivered_mb: 0 });
  });

  it('while its disk is nearly full, and says so here and on its runtime', async () => {
    const machine = await stack.startDaemon();
    const agent = await stack.addAgent(machine);
    await machine.daemon.stop();
    await machine.startDaemon({ RETINUE_DAEMON_MIN_FREE_DISK_MB: '2000000000' });
    await until('the reason', async () => {
      await machine.untilRuntimeIs('offline', api);
      return machine.runtime.metadata.problem;
    });
    const task = await start(api, agent);

    expect(machine.runtime.metadata.problem).toMatch(/has less than 2000000000 MiB free/);
    expect(await status(machine)).toMatchObject({ status: 'paused', paused: machine.runtime.metadata.problem });
    expect(await machine.cli(['doctor'])).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('MiB free') });
    expect(await api.getTask({ task_id: task.id })).toMatchObject({ status: 'queued' });
    await machine.daemon.stop();
    await machine.startDaemon();
    expect(await outcome(api, task)).toMatchObject({ status: 'completed' });
  });
});

describe('logs', () => {
  it('are rotated, and "daemon logs" follows and reads across that', async () => {
    const machine = stack.addMachine({ env: { RETINUE_LOG_MAX_MB: '1' } });
    const { daemonLog } = machine.profile;
    await machine.cli(['daemon', 'start']);
    await machine.untilRuntimeIs('online', api);
    const agent = await stack.addAgent(machine);
    const follower = machine.launch(['daemon', 'logs', '--follow']);
    await follower.prints(/"msg":"ready"/);
    // Leaves room for the line that starts a run, and not for the one that ends it.
    appendFileSync(daemonLog, `${'.'.repeat(MIB - statSync(daemonLog).size - 300)}\n`);

    const { id } = await run(api, agent);
    await follower.prints(new RegExp(`${id}.*run started"}\n.*${id}.*run ended`));
    await follower.stop();
    expect([statSync(daemonLog).size < 1_000, statSync(`${daemonLog}.1`).size <= MIB]).toEqual([true, true]);
    expect((await machine.cli(['daemon', 'logs', '-n', '2'])).stdout).toMatch(/^.*run started"}\n.*run ended"}$/);
  });

  it('of the servers of "retinue up" are rotated too', async () => {
    const log = stack.host.profile.path('server', 'postgres.log');
    writeFileSync(log, '.'.repeat(MIB + 1));
    await until('the rotation', () => existsSync(`${log}.1`) && statSync(log).size === 0);
    expect(statSync(`${log}.1`).size).toBe(MIB + 1);
  });
});
