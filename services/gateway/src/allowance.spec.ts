import { Allowance } from './allowance.js';

/** How many calls get through when one is tried each millisecond. */
function admitted(allowance, from, to) {
  let count = 0;
  for (let now = from; now < to; now += 1) {
    if (allowance.waitMs(now) > 0) continue;
    allowance.spend(1, now);
    count += 1;
  }
  return count;
}

it.each([
  [1, 149],
  [2, 299],
  [0.01, 1],
])('with a factor of %d, lets a burst and then its rate through: %d calls in 15 s', (factor, calls) => {
  expect(admitted(new Allowance({ perSecond: 2, burst: 120 }, factor), 0, 15_000)).toBe(calls);
});

it('says how long to wait, and saves up no more than one burst', () => {
  const allowance = new Allowance({ perSecond: 2, burst: 10 }, 1);
  allowance.spend(13, 0);
  expect([allowance.waitMs(0), allowance.waitMs(2_000), allowance.isFull(6_499)]).toEqual([2_000, 0, false]);
  expect(admitted(allowance, 1_000_000, 1_000_100)).toBe(10);
});
