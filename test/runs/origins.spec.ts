/** The test plays a service that starts runs, and speaks to the scheduler only through the contracts. */
import { randomUUID } from 'node:crypto';
import {
  cancelByOrigin,
  eraseByOrigin,
  placeAgent,
  prioritiseByOrigin,
  readOutcomes,
  startRun,
} from '@retinue/contracts';
import { refusal, until } from '@retinue/testing';
import { Redis } from 'ioredis';
import { Team } from '../collab/set-up.js';

const team = new Team();
const events = [];

beforeAll(async () => {
  // One test empties Redis, so this file has a stack of its own.
  await team.start({});
  team.nats.subscribe('events.*.task.>', { callback: (_, message) => void events.push(message.json()) });
});
afterEach(() => team.clear());
afterAll(() => team.stack?.stop());

async function send({ subject }, input) {
  const reply = (await team.nats.request(subject, JSON.stringify({ input }), { timeout: 30_000 })).json();
  expect(reply.problem).toBeUndefined();
  return reply.output;
}

/** No service knows of this origin, so none reacts to its tasks. */
const newOrigin = () => ({ kind: 'direct', id: randomUUID() });

async function start(agent, fields) {
  const task_id = fields?.task_id ?? randomUUID();
  const answer = await send(startRun, {
    task_id,
    origin: newOrigin(),
    audience: 'managers',
    originator_id: team.ann.id,
    owner_id: team.ann.id,
    placement: await send(placeAgent, { workspace_id: agent.workspace_id, agent_id: agent.id }),
    conversation_id: task_id,
    priority: 2,
    prompt: { text: 'Look.' },
    ...fields,
  });
  return { id: task_id, task_id, ...answer };
}

async function eventsUntilEndOf({ id }) {
  const own = () => events.filter(({ details }) => details.task_id === id);
  await until('its last event', () => own().some(({ type }) => type === 'task.ended'));
  return [...new Map(own().map((event) => [event.id, event])).values()];
}

/** Finishes the tasks as they are dispatched, and returns them in that order. */
async function runAll(tasks) {
  const dispatched = () => team.machines[0].dispatches.map(({ task_id }) => tasks.find(({ id }) => id === task_id));
  const order = [];
  while (order.length < tasks.length) {
    const next = await until('the next dispatch', () => dispatched().find((task) => task && !order.includes(task)));
    order.push(next);
    await (await team.take(next)).finish();
  }
  return order;
}

it('starts one run for a repeated command with no actor, and has an event for each step with its origin and audience', async () => {
  const { agent, blocker } = await team.busyAgent();
  const fields = { task_id: randomUUID(), origin: newOrigin(), originator_id: team.bo.id };
  const [task] = await Promise.all([start(agent, fields), start(agent, fields)]);
  await blocker.finish();
  const run = await team.take(task);
  expect(run).toMatchObject({ prompt: 'Look.', originator_id: team.bo.id });
  await run.finish('Seen.');

  const own = await eventsUntilEndOf(task);
  expect(own.map(({ type, details }) => [type, details.reason ?? details.status])).toEqual([
    ['task.created', undefined],
    ['task.waiting', 'agent_at_capacity'],
    ['task.dispatched', undefined],
    ['task.started', undefined],
    ['task.ended', 'completed'],
  ]);
  const audience = { everyone: false, admins: true, member_ids: [team.bo.id, team.ann.id] };
  for (const event of own)
    expect(event).toMatchObject({ actor_type: 'system', task: { origin: fields.origin, audience } });
  expect(await send(readOutcomes, { origin: fields.origin })).toMatchObject([{ task_id: task.id, text: 'Seen.' }]);

  const recorded = async () =>
    (await team.admin.api.listAudit({ action: 'task' })).items.filter(({ details }) => details.task_id === task.id);
  await until('its records', async () => (await recorded()).some(({ action }) => action === 'task.ended'));
  expect((await recorded()).map(({ action }) => action).toSorted()).toEqual(['task.created', 'task.ended']);
  expect(JSON.stringify(await recorded())).not.toContain(fields.origin.id);
});

it.each([
  ['originator', ['bo']],
  ['managers', ['ann', 'bo', 'admin']],
  ['workspace', ['ann', 'bo', 'admin', 'other']],
])('shows and lists a task with the audience "%s" only to %j', async (audience, wanted) => {
  const people = { ann: team.ann, bo: team.bo, admin: team.admin, other: await team.stack.addPerson() };
  const { task_id } = await start(await team.agent(), { audience, originator_id: team.bo.id });
  for (const [name, { api }] of Object.entries(people)) {
    const isListed = (await api.listTasks({})).items.some(({ id }) => id === task_id);
    const shown = await api.getTask({ task_id }).then(
      ({ id }) => id,
      ({ code }) => code,
    );
    expect([name, isListed, shown]).toEqual(
      wanted.includes(name) ? [name, true, task_id] : [name, false, 'task_not_found'],
    );
  }
});

it('fails a run whose originator may not run the agent, whatever its starter judged', async () => {
  const task = await start(await team.agent({}), { originator_id: team.bo.id });
  expect(await team.ended(task)).toMatchObject({ failure_reason: 'access_revoked', dispatched_at: null });
});

it('puts a task that gets another priority among its new equals by age, and cancels by origin', async () => {
  const { agent, blocker } = await team.busyAgent();
  const [raised, dropped] = [newOrigin(), newOrigin()];
  const tasks = [];
  for (const fields of [{}, { priority: 3 }, { priority: 0, origin: raised }, { priority: 3 }])
    tasks.push(await start(agent, fields));
  const cancelled = await start(agent, { priority: 4, origin: dropped });
  await send(prioritiseByOrigin, { origin: raised, priority: 3 });
  await send(cancelByOrigin, { origin: dropped, error: 'No longer wanted.' });
  await blocker.finish();

  expect(await runAll(tasks)).toEqual([tasks[1], tasks[2], tasks[3], tasks[0]]);
  expect(await team.ended(cancelled)).toMatchObject({ status: 'cancelled', error: 'No longer wanted.' });
});

it('rebuilds a queue in order after Redis is emptied', async () => {
  const { agent, blocker } = await team.busyAgent();
  const tasks = [];
  for (const priority of [2, 2, 4]) tasks.push(await start(agent, { priority }));
  const redis = new Redis(team.stack.servers.env.RETINUE_REDIS_URL);
  await until('the last job', async () => (await redis.keys(`retinue:*-${tasks[2].id}`)).length > 0);
  await redis.flushall().finally(() => redis.disconnect());
  await blocker.finish();

  expect(await runAll(tasks)).toEqual([tasks[2], tasks[0], tasks[1]]);
});

it('erases the words of an origin at once, and stores nothing that its run says afterwards', async () => {
  const origin = newOrigin();
  const run = await team.take(await start(await team.agent(), { origin, prompt: { text: 'A secret.' } }));
  await run.say('Before.');
  await send(eraseByOrigin, { origin, error: 'It was deleted.' });
  await run.say('After.');
  await run.finish('At last.');

  const task_id = run.id;
  expect(await team.api.getTask({ task_id })).toMatchObject({ status: 'cancelled', trigger_summary: '', result: null });
  expect(await team.stack.sql('SELECT FROM run_scheduler.messages WHERE task_id = $1', [task_id])).toEqual([]);
  expect(await refusal(team.api.retryTask({ task_id }))).toBe('task_not_found');
});
