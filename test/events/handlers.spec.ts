import { randomUUID } from 'node:crypto';
import { consumerNameOf, EVENTS, filterOf, PARKED, ParkedEvents, pendingEventCount, reactionsOf } from '@retinue/bus';
import {
  declarationsOf,
  EVENT_HANDLERS,
  EVENT_TYPES,
  eventSubject,
  newEvent,
  takesEvent,
  unaudited,
} from '@retinue/contracts';
import { until } from '@retinue/flow';
import fc from 'fast-check';
import { headers } from 'nats';
import { Servers, serviceOf } from './services.js';

Object.assign(EVENT_TYPES, { 'task.whispered': unaudited('run-scheduler') });

const handlers = declarationsOf('repos').handlers({
  steady: ['comment.created'],
  fragile: ['comment.created'],
  tasks: ['task.created', 'task.whispered'],
  log: 'audited',
});
let servers, heard, isBroken;

const listener = serviceOf(
  'repos',
  Object.values(handlers).map((handler) => [
    handler,
    ({ id }) => {
      if (handler === handlers.fragile && isBroken) throw new Error('It is broken.');
      heard[handler.name].push(id);
    },
  ]),
);
const emitter = serviceOf('access', []);

const eventOf = (type) => newEvent(type, { workspace_id: randomUUID() }, {});
async function publish(event, subject = eventSubject(event)) {
  await servers.bus.connection.jetstream().publish(subject, JSON.stringify(event));
  return event.id;
}
const settled = () =>
  until('every handler to catch up', async () => (await pendingEventCount(servers.manager, EVENT_HANDLERS)) === 0);
const consumerNames = async () => (await servers.manager.consumers.list(EVENTS).next()).map(({ name }) => name);
const storedCount = async (stream) => (await servers.manager.streams.info(stream)).state.messages;
const addConsumer = (durable_name, config) =>
  servers.manager.consumers.add(EVENTS, { durable_name, ack_policy: 'explicit', ...config });

beforeAll(async () => (servers = await Servers.start()));
afterAll(() => servers?.stop());
beforeEach(() => {
  heard = { steady: [], fragile: [], tasks: [], log: [] };
  isBroken = false;
});
afterEach(async () => {
  await servers.stopServices();
  for (const name of await servers.manager.streams.names().next()) await servers.manager.streams.delete(name);
});

it('gives an event to each of its handlers, though their service had never run when it was emitted', async () => {
  const { store } = await servers.run(emitter);
  await store.record('comment.created', { workspace_id: randomUUID() }, {});
  await until('the event to be published', () => storedCount(EVENTS));

  await servers.run(listener);
  await settled();
  const [id] = heard.steady;
  expect(heard).toEqual({ steady: [expect.any(String)], fragile: [id], tasks: [], log: [id] });
  await until('the event to be dropped', async () => (await storedCount(EVENTS)) === 0);
});

it('delivers an event to no other consumer, and keeps an unaudited one from the audit log', async () => {
  await servers.run(listener);
  const [created, whispered] = [await publish(eventOf('task.created')), await publish(eventOf('task.whispered'))];
  const ended = await publish(eventOf('task.ended'));
  await settled();

  expect(heard).toEqual({ steady: [], fragile: [], tasks: [created, whispered], log: [created, ended] });
  const deliveriesTo = async (handler) =>
    (await servers.manager.consumers.info(EVENTS, consumerNameOf(handler))).delivered.consumer_seq;
  expect([await deliveriesTo(handlers.steady), await deliveriesTo(handlers.log)]).toEqual([0, 2]);
});

it('retries, parks and replays an event for the failing handler alone', async () => {
  isBroken = true;
  await servers.run(listener);
  const id = await publish(eventOf('comment.created'));
  await until('the event to be parked', () => storedCount(PARKED));
  const parkedEvents = new ParkedEvents(servers.bus);
  const parked = await parkedEvents.find(1);
  expect(parked).toMatchObject({ consumer: 'repos', handler: 'fragile', error: 'It is broken.' });
  expect(await parkedEvents.replay(parked)).toBe('It is broken.');

  isBroken = false;
  expect(await parkedEvents.replay(parked)).toBeUndefined();
  expect(heard).toEqual({ steady: [id], fragile: [id], tasks: [], log: [id] });
  expect(await storedCount(PARKED)).toBe(0);
});

describe.each(['interest', 'limits'])('after an upgrade, on a stream with %s retention', (retention) => {
  beforeEach(async () => {
    await servers.manager.streams.add({ name: EVENTS, subjects: ['events.>'], retention });
    await servers.manager.streams.add({ name: PARKED, subjects: ['parked.>'] });
    await addConsumer('audit', { filter_subject: 'events.>' });
    await addConsumer('collab', { filter_subject: 'events.settings.>' });
  });

  it("takes over what the services' consumers had yet to handle, and nothing older", async () => {
    await publish(eventOf('comment.created'), 'events.runs.comment.created');
    await (await (await servers.bus.connection.jetstream().consumers.get(EVENTS, 'audit')).next()).ackAck();
    const comment = await publish(eventOf('comment.created'), 'events.runs.comment.created');
    const task = await publish(eventOf('task.created'), 'events.settings.task.created');

    await servers.run(emitter);
    await until('the old consumers to go', async () => (await consumerNames()).every((name) => name.includes('_')));
    await servers.run(listener);
    await settled();
    expect(heard).toEqual({ steady: [comment], fragile: [comment], tasks: [task], log: [comment, task] });
  });

  it('replays an event that a service parked to every handler that takes it', async () => {
    const event = eventOf('comment.created');
    const cause = headers();
    cause.set('Retinue-Error', 'Broken');
    await servers.bus.connection.jetstream().publish('parked.audit', JSON.stringify(event), { headers: cause });

    await servers.run(listener);
    const parkedEvents = new ParkedEvents(servers.bus);
    expect(await parkedEvents.replay(await parkedEvents.find(1))).toBeUndefined();
    expect(heard).toEqual({ steady: [event.id], fragile: [event.id], tasks: [], log: [event.id] });
  });
});

it("frees what a deleted handler held, and leaves an operator's consumer and a later release's alone", async () => {
  const { sweep } = await servers.run(listener);
  await addConsumer('mine', { filter_subject: 'events.*.skill.*' });
  await addConsumer('repos_future', {
    filter_subject: 'events.*.skill.*',
    description: 'Declared by Retinue 99.0.0',
  });
  await addConsumer('repos_deleted', { filter_subject: 'events.>', description: 'Declared by Retinue 0.1.0' });
  await publish(eventOf('comment.created'));
  await settled();

  sweep.runNow();
  await until('the event to be dropped', async () => (await storedCount(EVENTS)) === 0);
  expect(new Set(await consumerNames())).toEqual(
    new Set([...EVENT_HANDLERS.map(consumerNameOf), 'repos_future', 'mine']),
  );
});

it('follows a handler whose list of events has changed', async () => {
  await servers.manager.streams.add({ name: EVENTS, subjects: ['events.>'], retention: 'interest' });
  await addConsumer('repos_tasks', {
    filter_subject: 'events.*.task.created',
    description: 'Declared by Retinue 0.1.0',
  });
  const pending = await publish(eventOf('task.created'));

  await servers.run(listener);
  const added = await publish(eventOf('task.whispered'));
  await until('both events', () => heard.tasks.length === 2);
  expect(heard.tasks).toEqual([pending, added]);
});

it("chooses a filter that covers every one of a handler's events", () => {
  const types = Object.keys(EVENT_TYPES);
  const asPattern = (filter) =>
    new RegExp(`^${filter.replaceAll('.', '\\.').replaceAll('*', '[^.]+').replace('>', '.+')}$`);
  const choices = fc.oneof(fc.constant('audited'), fc.subarray(types, { minLength: 1, maxLength: 3 }));
  const isCovered = (events) =>
    types
      .filter((type) => takesEvent({ events }, type))
      .every((type) => asPattern(filterOf({ events })).test(eventSubject({ type })));
  expect(fc.sample(choices, { seed: 1, numRuns: 1_000 }).filter((events) => !isCovered(events))).toEqual([]);
});

describe('a handler that could never fire stops the boot', () => {
  const method = Object.assign(() => undefined, { isEventHandler: true });
  afterEach(() => EVENT_HANDLERS.splice(Object.keys(handlers).length));

  it.each([
    ['has no method', ['comment.created'], [], 'Put @OnEvent on a method'],
    ['takes no event', [], ['faulty_one'], 'must take one or more declared events'],
    ['takes an undeclared event', ['comment.pinned'], ['faulty_one'], 'must take one or more declared events'],
    ["is another service's", ['comment.created'], ['faulty_one', 'repos_steady'], 'Declare one in'],
  ])('when it %s', (_, events, patterns, fix) => {
    declarationsOf('faulty').handlers({ one: events });
    expect(() => reactionsOf('faulty', new Map(patterns.map((pattern) => [pattern, method])))).toThrow(fix);
  });

  it('when two methods claim it', () => {
    expect(() => serviceOf('repos', [[handlers.steady, () => undefined]])).toThrow('Keep one');
  });
});
