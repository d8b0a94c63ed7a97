import { allPages } from '@retinue/client';
import { eventSubject, newEvent } from '@retinue/contracts';
import { ended, outcome, reached, run, script, Stack, start, until } from '@retinue/testing';
import { Redis } from 'ioredis';
import pg from 'pg';
import { EVERYONE } from '../collab/set-up.js';

let stack, machine, api, standIns;

beforeAll(async () => {
  stack = await Stack.start();
  // A second scheduler, so that every rule here is decided between replicas.
  await stack.startService('run-scheduler');
  machine = await stack.startDaemon();
  ({ standIns } = stack);
  api = stack.owner.api;
});
afterAll(() => stack?.stop());

const times = (count, make) => Promise.all(Array.from({ length: count }, make));
const current = (task) => api.getTask({ task_id: task.id });
const allEnded = (tasks) => Promise.all(tasks.map((task) => ended(api, task)));
const untilStarted = (tasks, count) => until(`${count} starts`, () => standIns.starts(tasks).length >= count);
const withPriority = (agent, priority) => api.runAgent({ agent_id: agent.id, prompt: script(), priority });

/** Takes the agent's or the machine's only slot until it is released. */
async function occupy(agent) {
  const gate = standIns.gate();
  const task = await start(api, agent, gate);
  await reached(api, task, 'running');
  return { task, release: gate.open };
}

it('passes over the late news of a removal, for someone who is a member again', async () => {
  const runtime_id = machine.runtime.id;
  await api.setRuntimeVisibility({ runtime_id, visibility: 'public' });
  const event = newEvent('member.removed', { workspace_id: stack.owner.workspaceId }, { user_id: stack.owner.id });
  const nats = await stack.nats();
  const { seq } = await nats.jetstream().publish(eventSubject(event), JSON.stringify(event));

  const { consumers } = await nats.jetstreamManager();
  const handled = async () =>
    (await consumers.info('RETINUE_EVENTS', 'run-scheduler_deactivateRuntimes')).ack_floor.stream_seq;
  await until('the scheduler to handle it', async () => (await handled()) >= seq);
  expect(await allPages(api.listRuntimes)).toMatchObject([{ id: runtime_id, visibility: 'public' }]);
});

describe('caps', () => {
  it('runs 30 tasks of an agent capped at 6 exactly 6 at once', async () => {
    const agent = await stack.addAgent(machine);
    const gate = standIns.gate();
    const tasks = await times(30, () => start(api, agent, gate));
    await untilStarted(tasks, 6);

    const waiting = await allPages((paging) => api.listTasks({ agent_id: agent.id, status: 'queued', ...paging }));
    expect(waiting.map(({ wait_reason }) => wait_reason)).toEqual(Array(24).fill('agent_at_capacity'));
    expect(await api.getAgent({ agent_id: agent.id })).toMatchObject({ status: 'working' });

    gate.open();
    expect((await allEnded(tasks)).map(({ status }) => status)).toEqual(Array(30).fill('completed'));
    expect(standIns.mostAtOnce(tasks)).toBe(6);
    expect(standIns.starts(tasks)).toHaveLength(30);
  });

  it("binds a daemon's cap across agents", async () => {
    const small = await stack.startDaemon({ env: { RETINUE_DAEMON_MAX_CONCURRENT_TASKS: '4' } });
    const agents = await times(3, () => stack.addAgent(small));
    const gate = standIns.gate();
    const tasks = await times(15, (_, index) => start(api, agents[index % 3], gate));
    await untilStarted(tasks, 4);

    const waiting = (await Promise.all(tasks.map(current))).filter(({ status }) => status === 'queued');
    expect(waiting.map(({ wait_reason }) => wait_reason)).toEqual(Array(11).fill('machine_at_capacity'));

    gate.open();
    await allEnded(tasks);
    expect(standIns.mostAtOnce(tasks)).toBe(4);
  });

  it('starts waiting work when the cap is raised', async () => {
    const agent = await stack.addAgent(machine, { max_concurrent_tasks: 1 });
    const { release } = await occupy(agent);
    const waiting = await start(api, agent);
    await api.updateAgent({ agent_id: agent.id, max_concurrent_tasks: 2 });

    expect(await ended(api, waiting)).toMatchObject({ status: 'completed' });
    release();
  });
});

describe('order', () => {
  it('goes by priority, then age', async () => {
    const agent = await stack.addAgent(machine, { max_concurrent_tasks: 1 });
    const { release } = await occupy(agent);
    const tasks = [];
    for (const priority of ['low', 'medium', 'urgent', 'none', 'medium', 'high'])
      tasks.push(await withPriority(agent, priority));
    release();
    await allEnded(tasks);

    expect(standIns.starts(tasks)).toEqual([2, 5, 1, 4, 0, 3].map((index) => tasks[index].id));
  });

  it('has people take turns at a shared agent, however many urgent tasks one of them has queued', async () => {
    const agent = await stack.addAgent(machine, { max_concurrent_tasks: 1, ...EVERYONE });
    const member = await stack.addPerson();
    const { release } = await occupy(agent);
    const flood = await times(300, () =>
      member.api.runAgent({ agent_id: agent.id, prompt: script(), priority: 'urgent' }),
    );
    const own = [await withPriority(agent, 'none'), await withPriority(agent, 'low')];
    release();
    await allEnded(own);
    await api.archiveAgent({ agent_id: agent.id });

    const order = standIns.starts([...flood, ...own]).map((id) => own.findIndex((task) => task.id === id));
    expect(order.slice(0, 4)).toEqual([-1, 1, -1, 0]);
  });

  it('lets nobody’s urgent tasks keep a machine from another person’s agent', async () => {
    const small = await stack.startDaemon({ env: { RETINUE_DAEMON_MAX_CONCURRENT_TASKS: '1' } });
    const [shared, mine, member] = [
      await stack.addAgent(small, EVERYONE),
      await stack.addAgent(small),
      await stack.addPerson(),
    ];
    const { release } = await occupy(mine);
    const flood = await times(3, () =>
      member.api.runAgent({ agent_id: shared.id, prompt: script(), priority: 'urgent' }),
    );
    const own = await withPriority(mine, 'low');
    release();
    await allEnded([...flood, own]);

    expect(standIns.starts([...flood, own]).indexOf(own.id)).toBe(1);
  });

  it('lends an agent no priority for a task that waits for its conversation', async () => {
    const pair = await stack.startDaemon({ env: { RETINUE_DAEMON_MAX_CONCURRENT_TASKS: '2' } });
    const [blocked, other] = await times(2, () => stack.addAgent(pair));
    const gate = standIns.gate();
    const turn = (priority) =>
      api.runAgent({ agent_id: blocked.id, prompt: script(gate), conversation: 'one', priority });
    await reached(api, await turn('none'), 'running');
    const { release } = await occupy(other);
    await turn('urgent');
    const tasks = [await withPriority(other, 'high'), await withPriority(blocked, 'none')];
    release();
    await allEnded(tasks);
    gate.open();

    expect(standIns.starts(tasks)).toEqual(tasks.map(({ id }) => id));
  });

  it('reaches a task behind a long conversation', async () => {
    const agent = await stack.addAgent(machine);
    const gate = standIns.gate();
    const turns = await times(30, () =>
      api.runAgent({ agent_id: agent.id, prompt: script(gate), conversation: 'long' }),
    );

    expect(await run(api, agent)).toMatchObject({ status: 'completed' });
    await Promise.all(turns.map(({ id }) => api.cancelTask({ task_id: id })));
  });

  it('gives agents that share a machine turns', async () => {
    const single = await stack.startDaemon({ env: { RETINUE_DAEMON_MAX_CONCURRENT_TASKS: '1' } });
    const [busy, quiet] = await times(2, () => stack.addAgent(single));
    const { release } = await occupy(busy);
    const tasks = [...(await times(4, () => start(api, busy))), ...(await times(2, () => start(api, quiet)))];
    release();
    await allEnded(tasks);

    const turns = standIns.starts(tasks).map((id) => tasks.find((task) => task.id === id).agent_id);
    expect(turns).toEqual([quiet, busy, quiet, busy, busy, busy].map(({ id }) => id));
  });

  it("runs a conversation's tasks one by one and in order, without holding up others", async () => {
    const agent = await stack.addAgent(machine, { max_concurrent_tasks: 2 });
    const gate = standIns.gate();
    const turn = (priority, ...steps) =>
      api.runAgent({ agent_id: agent.id, prompt: script(...steps), conversation: 'one', priority });
    const turns = [await turn('low', gate), await turn('low'), await turn('urgent'), await turn('low')];

    expect(await run(api, agent)).toMatchObject({ status: 'completed' });
    expect(await current(turns[1])).toMatchObject({ status: 'queued', wait_reason: 'conversation_busy' });

    gate.open();
    const finished = await allEnded(turns);
    expect(standIns.starts(turns)).toEqual(turns.map(({ id }) => id));
    expect(standIns.mostAtOnce(turns)).toBe(1);
    expect(new Set(finished.map(({ work_dir }) => work_dir)).size).toBe(1);
  });
});

describe('pick-up', () => {
  it('gives a task queued before an edit the new configuration, while a running one keeps the old', async () => {
    const agent = await stack.addAgent(machine, {
      max_concurrent_tasks: 1,
      instructions: 'old',
      custom_env: { MODE: 'old' },
    });
    const gate = standIns.gate();
    const look = [{ show: 'instructions' }, { shell: 'printf $MODE' }];
    const running = await start(api, agent, gate, ...look);
    await reached(api, running, 'running');
    const queued = await start(api, agent, ...look);

    await api.updateAgent({ agent_id: agent.id, instructions: 'new' });
    await api.setAgentEnv({ agent_id: agent.id, custom_env: { MODE: 'new' } });
    gate.open();

    expect(await outcome(api, running)).toMatchObject({ outputs: ['"old"', 'old'], receipt: { agent_revision: 1 } });
    expect(await outcome(api, queued)).toMatchObject({ outputs: ['"new"', 'new'], receipt: { agent_revision: 3 } });
  });

  it('checks Access again', async () => {
    const member = await stack.addPerson();
    const shared = {
      permission_mode: 'public_to',
      invocation_targets: [{ target_type: 'member', target_id: member.id }],
    };
    const agent = await stack.addAgent(machine, { max_concurrent_tasks: 1, ...shared });
    const { release } = await occupy(agent);
    const task = await start(member.api, agent);
    await api.updateAgent({ agent_id: agent.id, permission_mode: 'private' });
    release();

    expect(await ended(api, task)).toMatchObject({ status: 'failed', failure_reason: 'access_revoked' });
    expect(standIns.starts([task])).toEqual([]);
  });

  it('moves waiting work with its agent', async () => {
    const leaving = await stack.startDaemon();
    const agent = await stack.addAgent(leaving);
    await leaving.daemon.stop();
    await leaving.untilRuntimeIs('offline', api);
    const task = await start(api, agent);
    expect(task).toMatchObject({ status: 'queued', wait_reason: 'runtime_offline' });

    await api.updateAgent({ agent_id: agent.id, runtime_id: machine.runtime.id });
    expect(await ended(api, task)).toMatchObject({ status: 'completed', runtime_id: machine.runtime.id });
  });

  it('makes one task of repeated calls with one idempotency key', async () => {
    const agent = await stack.addAgent(machine);
    const request = { agent_id: agent.id, prompt: script(), idempotency_key: 'ünique' };
    const tasks = await times(8, () => api.runAgent(request));

    expect(new Set(tasks.map(({ id }) => id)).size).toBe(1);
    await ended(api, tasks[0]);
    expect(standIns.starts(tasks)).toHaveLength(1);
    await expect(api.runAgent({ ...request, prompt: 'Something else.' })).rejects.toMatchObject({
      code: 'idempotency_key_reused',
    });
  });

  it('keeps the same Redis connections however many agents have work', async () => {
    const redis = new Redis(stack.servers.env.RETINUE_REDIS_URL);
    const connections = async () => (await redis.client('LIST')).trim().split('\n').length;
    const before = await connections();
    const tasks = await times(12, async () => start(api, await stack.addAgent(machine)));
    await allEnded(tasks);

    expect(await connections()).toBe(before);
    const jobs = () => Promise.all(tasks.map(({ id }) => redis.keys(`retinue:*-${id}`)));
    await until('the queues to empty', async () => (await jobs()).flat().length === 0);
    redis.disconnect();
  });
});

describe('cancel and retry', () => {
  it('cancels a queued task, which then never starts', async () => {
    const agent = await stack.addAgent(machine, { max_concurrent_tasks: 1 });
    const { release } = await occupy(agent);
    const [cancelled, next] = [await start(api, agent), await start(api, agent)];

    expect(await api.cancelTask({ task_id: cancelled.id })).toMatchObject({ status: 'cancelled' });
    release();
    await ended(api, next);
    expect(standIns.starts([cancelled, next])).toEqual([next.id]);
    await expect(api.cancelTask({ task_id: next.id })).rejects.toMatchObject({ code: 'task_finished' });
  });

  it("cancels a retry that is committed while the agent's tasks are being cancelled", async () => {
    const agent = await stack.addAgent(machine);
    const { task } = await occupy(agent);
    // The run reports its session after it has started, and that report would wait for the lock too.
    await until('its session to be stored', async () => {
      const [{ session_id }] = await stack.sql('SELECT session_id FROM run_scheduler.tasks WHERE id = $1', [task.id]);
      return session_id;
    });
    const failure = new pg.Client(stack.servers.env.RETINUE_DATABASE_URL);
    await failure.connect();
    await failure.query('BEGIN');
    const { rows } = await failure.query(
      `INSERT INTO run_scheduler.tasks
         (id, status, not_before, max_attempts, workspace_id, agent_id, originator_id, conversation_id, origin_kind, audience, prompt, priority)
       SELECT gen_random_uuid(), 'deferred', now() + interval '1 hour', 2, workspace_id, agent_id, originator_id,
         conversation_id, origin_kind, audience, prompt, priority FROM run_scheduler.tasks WHERE id = $1 FOR UPDATE RETURNING id`,
      [task.id],
    );
    const archiving = api.archiveAgent({ agent_id: agent.id });
    const waiters = () =>
      stack.sql(`SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%ready_tasks%'`);
    await until('the call and its event to wait', async () => (await waiters()).length === 2);
    await failure.query('COMMIT');
    await failure.end();
    await archiving;

    expect(await ended(api, rows[0])).toMatchObject({ status: 'cancelled' });
  });

  it('retries on request as a new task, in the same directory and session', async () => {
    const agent = await stack.addAgent(machine);
    const failed = await run(api, agent, { show: 'args' }, { exit: 3 });
    expect(failed).toMatchObject({ status: 'failed', failure_reason: 'agent_error.process_failure' });
    expect(failed.retry_task_id).toBeUndefined();

    const again = await outcome(api, await api.retryTask({ task_id: failed.id }));
    expect(again).toMatchObject({ parent_task_id: failed.id, work_dir: failed.work_dir });
    expect([failed, again].map(({ outputs }) => outputs[0].includes('--resume'))).toEqual([false, true]);

    const { task, release } = await occupy(agent);
    await expect(api.retryTask({ task_id: task.id })).rejects.toMatchObject({ code: 'task_unfinished' });
    release();
  });

  it('tries a network failure three times, the last after five seconds', async () => {
    const first = await run(api, await stack.addAgent(machine), {
      result: 'API Error: Unable to connect',
      is_error: true,
    });
    const second = await ended(api, { id: first.retry_task_id });
    expect(await current({ id: second.retry_task_id })).toMatchObject({
      status: 'deferred',
      wait_reason: 'retry_delay',
    });
    const third = await ended(api, { id: second.retry_task_id });

    expect(third).toMatchObject({ attempt: 3, max_attempts: 3, failure_reason: 'agent_error.provider_network' });
    expect(third.retry_task_id).toBeUndefined();
    expect(Date.parse(third.dispatched_at) - Date.parse(second.completed_at)).toBeGreaterThanOrEqual(5_000);
  });
});
