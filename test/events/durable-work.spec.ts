import { declarationsOf, RetinueError } from '@retinue/contracts';
import { until } from '@retinue/flow';
import { Redis } from 'ioredis';
import { Servers, serviceOf } from './services.js';

const { command } = declarationsOf('repos');
const [double, charge] = [command('double'), command('charge', { once: true })];
let servers, received, failures;

const owner = serviceOf('repos', [
  [charge, () => null],
  [
    double,
    ({ number }) => {
      if (failures.has(number)) throw failures.get(number);
      received.push(number);
      return number * 2;
    },
  ],
]);
const sender = serviceOf('access', []);

const commit = ({ store }, number, orderedBy) =>
  store.transaction(async (transaction) => transaction.command(double, { number }, { orderedBy }));
const answerTo = async (...what) => (await commit(...what)).answer;
const emptied = ({ store }) =>
  until('the outbox to empty', async () => (await store.query('SELECT FROM outbox_commands')).length === 0);

beforeAll(async () => (servers = await Servers.start()));
afterAll(() => servers?.stop());
beforeEach(() => ([received, failures] = [[], new Map()]));
afterEach(() => servers.stopServices());

describe('a durable command', () => {
  it("is sent once when its transaction commits, and gives the owner's answer", async () => {
    const [sending] = await Promise.all([servers.run(sender), servers.run(owner)]);
    const numbers = Array.from({ length: 30 }, (_, index) => index);
    expect(await Promise.all(numbers.map((number) => answerTo(sending, number, 'one key')))).toEqual(
      numbers.map((number) => number * 2),
    );
    await emptied(sending);
    expect(received.toSorted((a, b) => a - b)).toEqual(numbers);
  });

  it('is never sent if its transaction fails', async () => {
    const [sending] = await Promise.all([servers.run(sender), servers.run(owner)]);
    let lost;
    const failing = sending.store.transaction(async (transaction) => {
      lost = transaction.command(double, { number: 1 }, { orderedBy: 'key' });
      throw new Error('Refused.');
    });
    await expect(failing).rejects.toThrow('Refused.');
    expect(await lost.answer).toBeUndefined();
    await answerTo(sending, 2, 'key');
    expect(received).toEqual([2]);
  });

  it("outlasts the owner's absence and the sender's restart, and keeps its place", async () => {
    const first = await servers.run(sender);
    for (const number of [1, 2, 3]) expect(await answerTo(first, number, 'key')).toBeUndefined();
    await expect(first.store.commands.flush('key')).rejects.toMatchObject({ code: 'unavailable' });
    expect(await first.store.outbox.lagSeconds()).toBeGreaterThan(0);
    await first.stop();

    await servers.run(owner);
    await emptied(await servers.run(sender));
    expect(received).toEqual([1, 2, 3]);
  });

  it('holds up only its own key while its handler is broken', async () => {
    const [sending] = await Promise.all([servers.run(sender), servers.run(owner)]);
    failures.set(1, new Error('A bug.'));
    expect([await answerTo(sending, 1, 'a'), await answerTo(sending, 2, 'a')]).toEqual([undefined, undefined]);
    expect(await answerTo(sending, 3, 'b')).toBe(6);

    failures.clear();
    await emptied(sending);
    expect(received).toEqual([3, 1, 2]);
  });

  it('is dropped when its owner refuses it, and the caller hears why', async () => {
    const [sending] = await Promise.all([servers.run(sender), servers.run(owner)]);
    failures.set(1, new RetinueError('forbidden', 'No.'));
    await expect(answerTo(sending, 1, 'key')).rejects.toMatchObject({ code: 'forbidden' });
    expect(await answerTo(sending, 2, 'key')).toBe(4);
  });

  it('cannot be one that must arrive only once', async () => {
    const { store } = await servers.run(sender);
    await expect(store.transaction(async (transaction) => transaction.command(charge, {}))).rejects.toThrow('"once"');
  });
});

describe('jobs', () => {
  let redis, reminders, overdue, ticks;
  const planner = serviceOf('access', [], {
    hasJobs: true,
    sweepEveryMs: 3_600_000,
    setUp({ jobs, sweep }) {
      reminders = jobs.delayed('remind', (number) => {
        if (failures.delete(number)) throw new Error('Not yet.');
        received.push(number);
      });
      jobs.repeating('tick', 50, () => (ticks += 1));
      sweep.add('add lost reminders', () =>
        Promise.all(overdue.splice(0).map((row) => reminders.add(row, { delayMs: 0 }))),
      );
    },
  });
  const ticking = () => {
    ticks = 0;
    return until('the repeating job', () => ticks >= 2);
  };

  beforeAll(() => (redis = new Redis(servers.local.env.RETINUE_REDIS_URL)));
  afterAll(() => redis.disconnect());
  beforeEach(() => (overdue = []));

  it('run when they are due and not before, once for each key, and again after a failure', async () => {
    await servers.run(planner);
    await ticking();
    failures.set(3, true);
    await reminders.add(1, { delayMs: 3_600_000, key: 'task:1' });
    await reminders.add(2, { delayMs: 0, key: 'task:1' });
    await reminders.add(3, { delayMs: 20, key: '3' });
    await until('a reminder', () => received.length);
    expect(received).toEqual([3]);
  });

  it('are added again by the sweep as soon as an emptied Redis is back', async () => {
    await servers.run(planner);
    await ticking();
    await redis.flushall();
    overdue.push(7);
    await redis.client('KILL', 'TYPE', 'normal');

    await until('the lost reminder', () => received.includes(7));
    await ticking();
    expect(received).toEqual([7]);
  });
});
