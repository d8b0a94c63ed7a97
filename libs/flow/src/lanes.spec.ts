import { setImmediate as nextTurn } from 'node:timers/promises';
import { Lanes } from './lanes.js';

const tooLate = () => new Error('Too late.');

it('has callers take turns, however much one of them has asked for', async () => {
  const lanes = new Lanes(1, 60_000, tooLate);
  const order = [];
  await Promise.all([...'aaaabbc'].map((caller) => lanes.run(caller, () => nextTurn(order.push(caller)))));
  expect(order.join('')).toBe('abcabaa');
});

it('gives a caller one lane, frees it after a failure, and gives up on work that waits too long', async () => {
  const lanes = new Lanes(2, 1, tooLate);
  let fail;
  const stuck = lanes.run('a', () => new Promise((_, reject) => (fail = reject)));
  await expect(lanes.run('a', async () => 'second')).rejects.toThrow('Too late.');
  expect(await lanes.run('b', async () => 'other')).toBe('other');
  fail(new Error('Broke.'));
  await expect(stuck).rejects.toThrow('Broke.');
  expect(await lanes.run('a', async () => 'third')).toBe('third');
});
