import { randomUUID } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { allPages } from '@retinue/client';
import {
  clockOffBy,
  ended,
  LinkProxy,
  outcome,
  processesNamed,
  reached,
  run,
  Stack,
  start,
  transcript,
  until,
} from '@retinue/testing';
import { Redis } from 'ioredis';
import pg from 'pg';

let stack, api, standIns;

const numbers = (count) => Array.from({ length: count }, (_, index) => `${index},`);
const spooled = (machine) => readdirSync(machine.profile.path('daemon', 'spool'));
const eventually = (call) => until('the call to go through', () => call().catch(() => false));

async function startStack(options) {
  stack = await Stack.start(options);
  ({ standIns } = stack);
  api = stack.owner.api;
}

async function behindProxy(env = {}) {
  const proxy = await LinkProxy.start(stack.url);
  const machine = await stack.startDaemon({ env: { RETINUE_SERVER_URL: proxy.url, ...env } });
  return { proxy, machine, agent: await stack.addAgent(machine) };
}

describe('between a daemon and the server', () => {
  beforeAll(() => startStack());
  afterAll(() => stack?.stop());

  it.each(['auto', 'none'])(
    'stops what a killed daemon left before any retry, three times over (isolation %s)',
    async (isolation) => {
      const env = {
        RETINUE_DAEMON_ISOLATION: isolation,
        RETINUE_WORKSPACES_ROOT: `${standIns.directory}/work-${isolation}`,
      };
      const machine = await stack.startDaemon({ env });
      const helper = randomUUID();
      let task = await start(
        api,
        await stack.addAgent(machine),
        { helper, detached: true },
        { ignoreSigterm: true },
        { hang: true },
      );
      let earlier = [];

      for (let round = 0; round < 3; round += 1) {
        await until('the tool to start', () => standIns.starts([task]).length > 0);
        expect(processesNamed(helper).filter((pid) => earlier.includes(pid))).toEqual([]);
        earlier = await until('its helper', () => processesNamed(helper).length > 0 && processesNamed(helper));
        expect(earlier).toHaveLength(1);
        await machine.daemon.stop('SIGKILL');
        await machine.startDaemon();

        const failed = await ended(api, task);
        expect(failed).toMatchObject({ status: 'failed', failure_reason: 'runtime_recovery' });
        expect(standIns.starts([task])).toHaveLength(1);
        task = failed.retry_task_id ? { id: failed.retry_task_id } : await api.retryTask({ task_id: task.id });
      }
      await api.cancelTask({ task_id: task.id });
      await until('no helper to be left', () => processesNamed(helper).length === 0);
    },
  );

  it('keeps a transcript and result on disk through an outage and a restart, and delivers them once', async () => {
    const { proxy, machine, agent } = await behindProxy();
    const gate = standIns.gate();
    const task = await start(api, agent, { say: 'early,' }, gate, { stream: numbers(1_500) }, { result: 'the answer' });
    await reached(api, task, 'running');

    proxy.cut();
    gate.open();
    await machine.daemon.prints(/"run ended"/);
    await machine.daemon.stop('SIGKILL');
    await machine.startDaemon();
    expect(await api.getTask({ task_id: task.id })).toMatchObject({ status: 'running' });
    proxy.restore();

    const delivered = await outcome(api, task);
    expect(delivered).toMatchObject({
      status: 'completed',
      result: 'the answer',
      text: `early,${numbers(1_500).join('')}`,
    });
    expect(standIns.starts([task])).toHaveLength(1);
    await until('the spool to empty', () => spooled(machine).length === 0);
  });

  it('starts a run once when its dispatch is lost', async () => {
    const { proxy, agent } = await behindProxy();
    proxy.lose('down');
    const task = await start(api, agent, { say: 'once' });
    await until('the dispatch to be lost', () => proxy.lost.down.includes(task.id));
    proxy.restore();

    expect(await outcome(api, task)).toMatchObject({ status: 'completed', attempt: 1, text: 'once' });
    expect(standIns.starts([task])).toHaveLength(1);
  });

  it('sends a lost dispatch again as soon as its machine reconnects, whatever is left of its lease', async () => {
    const { proxy, agent } = await behindProxy();
    proxy.lose('down');
    const task = await start(api, agent, { say: 'once' });
    await until('the dispatch to be lost', () => proxy.lost.down.includes(task.id));
    await stack.sql(`UPDATE run_scheduler.tasks SET lease_expires_at = now() + interval '1 day' WHERE id = $1`, [
      task.id,
    ]);
    proxy.cut();
    proxy.restore();

    expect(await outcome(api, task)).toMatchObject({ status: 'completed', attempt: 1, text: 'once' });
  });

  it('starts a run once when its acknowledgement is lost and the dispatch is sent again', async () => {
    const { proxy, machine, agent } = await behindProxy();
    const dispatches = (await stack.nats()).subscribe(`dispatch.${machine.runtime.machine_id}.run`);
    proxy.lose('up');
    const task = await start(api, agent, { say: 'once' });
    await until('a second dispatch', () => dispatches.getReceived() >= 2);
    proxy.restore();

    expect(await outcome(api, task)).toMatchObject({ status: 'completed', attempt: 1, text: 'once' });
    expect(standIns.starts([task])).toHaveLength(1);
  });

  it('passes over repeats of a dispatch and of reports, during the run and after it', async () => {
    const machine = await stack.startDaemon();
    const agent = await stack.addAgent(machine);
    const { machine_id } = machine.runtime;
    const nats = await stack.nats();
    const seen = new Map();
    for (const subject of [`dispatch.${machine_id}.run`, `machine.${machine_id}.report`]) {
      nats.subscribe(subject, {
        callback: (_, message) =>
          seen.has(message.string()) || (seen.set(message.string(), subject), nats.publish(subject, message.data)),
      });
    }
    await nats.flush();

    const task = await run(api, agent, { stream: numbers(200) });
    await until('the spool to empty', () => spooled(machine).length === 0);
    for (const [payload, subject] of seen) nats.publish(subject, payload);
    await run(api, agent);

    expect(await outcome(api, task)).toMatchObject({ status: 'completed', text: numbers(200).join('') });
    expect(standIns.starts([task])).toHaveLength(1);
  });

  it('sends a report only once while the line is merely slow', async () => {
    const { proxy, machine, agent } = await behindProxy({ RETINUE_DAEMON_HEARTBEAT_INTERVAL: '2s' });
    const gate = standIns.gate();
    const task = await start(api, agent, gate, { say: 'slow' }, { hang: true });
    await reached(api, task, 'running');
    const offsets = [];
    const nats = await stack.nats();
    nats.subscribe(`machine.${machine.runtime.machine_id}.report`, {
      callback: (_, message) => offsets.push(message.json().offset),
    });
    await nats.flush();

    const release = proxy.hold();
    gate.open();
    await machine.untilRuntimeIs('offline', api);
    release();
    await until('the message', async () => (await transcript(api, task)).length > 0);
    await api.cancelTask({ task_id: task.id });
    await until('the spool to empty', () => spooled(machine).length === 0);
    expect(offsets).toEqual([...new Set(offsets)]);
  });

  it('stops a run whose cancel was lost', async () => {
    const { proxy, agent } = await behindProxy();
    const helper = randomUUID();
    const task = await start(api, agent, { helper }, { hang: true });
    await until('the helper', () => processesNamed(helper).length > 0);
    proxy.cut();
    await api.cancelTask({ task_id: task.id });
    proxy.restore();

    await until('the helper to end', () => processesNamed(helper).length === 0);
    expect(await ended(api, task)).toMatchObject({ status: 'cancelled' });
  });
});

describe('past the deadlines', () => {
  const GRACE_MS = 8_000;

  beforeAll(() => startStack({ env: { RETINUE_OFFLINE_GRACE: `${GRACE_MS}ms`, RETINUE_QUEUED_EXPIRY: '1s' } }));
  afterAll(() => stack?.stop());

  it('has a cut-off daemon stop its run before the server gives it up, then retries, with its clock slow or fast', async () => {
    const cutOff = async (minutes) => {
      const { proxy, machine, agent } = await behindProxy({
        RETINUE_DAEMON_HEARTBEAT_INTERVAL: '500ms',
        ...clockOffBy(minutes * 60_000),
      });
      const loggedAt = Date.parse(await machine.daemon.prints(/"time":"([^"]+)"/));
      expect(Math.abs(loggedAt - Date.now() - minutes * 60_000)).toBeLessThan(300_000);
      const [helper, gate] = [randomUUID(), standIns.gate()];
      const task = await start(api, agent, { helper }, gate, { say: 'late' });
      await until('the helper', () => processesNamed(helper).length > 0);
      proxy.lose('up', 'down');

      const failed = await ended(api, task);
      expect(failed).toMatchObject({ status: 'failed', failure_reason: 'runtime_offline' });
      expect(processesNamed(helper)).toEqual([]);
      const retry = { id: failed.retry_task_id };
      expect(await api.getTask({ task_id: retry.id })).toMatchObject({
        status: 'deferred',
        wait_reason: 'runtime_offline',
      });

      gate.open();
      proxy.restore();
      expect(await outcome(api, retry)).toMatchObject({ status: 'completed', attempt: 2, text: 'late' });
      expect(await outcome(api, task)).toMatchObject({ error: failed.error, text: '' });
    };
    await Promise.all([cutOff(-10), cutOff(10)]);
  });

  it('has a laptop that slept past the grace period, with its socket half open, reconnect and let its run go', async () => {
    const { proxy, machine, agent } = await behindProxy({ RETINUE_DAEMON_HEARTBEAT_INTERVAL: '500ms' });
    const [helper, gate, spoke] = [randomUUID(), standIns.gate(), standIns.milestone()];
    const task = await start(api, agent, { helper }, { say: 'early' }, gate, { say: 'late' }, spoke, { hang: true });
    await until('its first words', async () => (await transcript(api, task)).length > 0);
    const helpers = processesNamed(helper);
    expect(helpers).toHaveLength(1);

    process.kill(machine.daemon.pid, 'SIGSTOP');
    let failed;
    try {
      proxy.abandon();
      failed = await ended(api, task);
      expect(failed).toMatchObject({ status: 'failed', failure_reason: 'runtime_offline' });
      await api.cancelTask({ task_id: failed.retry_task_id });
      gate.open();
      await until('its late words', () => spoke.isReached());
      expect(processesNamed(helper)).toEqual(helpers);
    } finally {
      process.kill(machine.daemon.pid, 'SIGCONT');
    }

    await machine.untilRuntimeIs('online', api);
    await until('the run to be let go', () => processesNamed(helper).length + spooled(machine).length === 0);
    expect(await outcome(api, task)).toMatchObject({ status: 'failed', error: failed.error, text: 'early' });
    expect(await run(api, agent, { say: 'awake' })).toMatchObject({ status: 'completed', text: 'awake' });
  });

  it('keeps a run on a machine whose heartbeats are set further apart than the grace period', async () => {
    const machine = await stack.startDaemon({ env: { RETINUE_DAEMON_HEARTBEAT_INTERVAL: '1h' } });
    const gate = standIns.gate();
    const { created_at, ...task } = await start(api, await stack.addAgent(machine), gate);
    await until('it to be heard after that long', async () => {
      const { last_seen_at } = (await api.listRuntimes()).items.find(({ id }) => id === machine.runtime.id);
      return Date.parse(last_seen_at) - Date.parse(created_at) > GRACE_MS;
    });
    gate.open();

    expect(await ended(api, task)).toMatchObject({ status: 'completed' });
  });

  it('expires a task whose runtime stays offline, and not one that waits behind a cap', async () => {
    const [gone, busy] = [await stack.startDaemon(), await stack.startDaemon()];
    const [stranded, capped] = [await stack.addAgent(gone), await stack.addAgent(busy, { max_concurrent_tasks: 1 })];
    const gate = standIns.gate();
    const first = await start(api, capped, gate);
    const patient = await start(api, capped);
    await gone.daemon.stop();

    expect(await run(api, stranded)).toMatchObject({ status: 'failed', failure_reason: 'queued_expired' });
    gate.open();
    for (const task of [first, patient]) expect(await ended(api, task)).toMatchObject({ status: 'completed' });
  });
});

describe('on the server', () => {
  let agent;

  beforeAll(async () => {
    await startStack({ separate: true });
    agent = await stack.addAgent(await stack.startDaemon(), { max_concurrent_tasks: 2 });
  });
  afterAll(() => stack?.stop());

  const killAndStart = {
    service: (name) => async () => {
      await stack.processes[name].stop('SIGKILL');
      return () => stack.startService(name);
    },
    server: (name) => async () => {
      await stack.servers.servers[name].stop('SIGKILL');
      return () => stack.servers.launch(name);
    },
  };
  const emptyRedis = async () => {
    const redis = new Redis(stack.servers.env.RETINUE_REDIS_URL);
    await redis.flushall();
    return () => redis.disconnect();
  };

  it.each([
    ['Redis is emptied', emptyRedis],
    ...['redis', 'nats', 'postgres'].map((name) => [`${name} is killed`, killAndStart.server(name)]),
    ...['run-scheduler', 'gateway', 'agent-config', 'audit'].map((name) => [
      `${name} is killed`,
      killAndStart.service(name),
    ]),
  ])('loses and repeats nothing when %s', async (_, breakIt) => {
    const gate = standIns.gate();
    const tasks = [];
    for (let index = 0; index < 6; index += 1)
      tasks.push(await eventually(() => start(api, agent, { say: 'a' }, gate, { stream: numbers(50) })));
    const followed = [];
    const following = (async () => {
      for await (const { message } of api.watchTask({ task_id: tasks[0].id }))
        if (message) followed.push(message.content);
    })();
    await until('two runs, and a follower', () => standIns.starts(tasks).length === 2 && followed.length > 0);

    const mend = await breakIt();
    gate.open();
    await until(
      'the first runs to end',
      () => standIns.journal(tasks).filter(({ event }) => event === 'end').length >= 2,
    );
    await mend();

    const text = `a${numbers(50).join('')}`;
    for (const task of tasks)
      expect(await eventually(() => outcome(api, task))).toMatchObject({ status: 'completed', text });
    await following;
    expect(followed.join('')).toBe(text);
    expect(standIns.starts(tasks)).toHaveLength(6);
    expect(standIns.mostAtOnce(tasks)).toBe(2);

    const recorded = async () => {
      const records = await allPages((paging) => api.listAudit({ action: 'task', ...paging }));
      return records.filter(({ details }) => tasks.some(({ id }) => id === details.task_id));
    };
    await until('the audit records', async () => (await recorded().catch(() => [])).length >= 12, 60_000);
    expect(await recorded()).toHaveLength(12);
  });

  it('lets one starting service at a time declare the streams', async () => {
    const other = new pg.Client(stack.servers.env.RETINUE_DATABASE_URL);
    await other.connect();
    await other.query(`SELECT pg_advisory_lock(hashtextextended('retinue.streams', 0))`);
    const starting = stack.startService('audit');

    const waiters = () => stack.sql(`SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted`);
    await until('the service to wait for the lock', async () => (await waiters()).length === 1);
    await other.end();
    expect((await starting).isRunning).toBe(true);
  });

  it('parks an event that keeps failing, and goes on with the rest', async () => {
    const nats = await stack.nats();
    await nats
      .jetstream()
      .publish('events.domain.broken.event', JSON.stringify({ id: 'not an id', type: 'broken', details: {} }));
    const { id } = await api.createToken({ name: 'after the broken event' });

    await until('the next record', async () =>
      (await api.listAudit({ action: 'token.created' })).items.some(({ details }) => details.token_id === id),
    );
    const { streams } = await nats.jetstreamManager();
    await until('the event to be parked', async () => (await streams.info('RETINUE_PARKED')).state.messages > 0);
    expect((await streams.getMessage('RETINUE_PARKED', { last_by_subj: 'parked.audit' })).json()).toMatchObject({
      type: 'broken',
    });
  });
});
