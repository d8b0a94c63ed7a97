import { liveRunsOf } from './live-runs';

it.each([
  [
    ['running', 'queued', 'deferred'],
    [0, 2],
  ],
  [
    ['queued', 'dispatched', 'running', 'queued'],
    [2, 1],
  ],
  [['failed', 'queued', 'completed'], [1]],
])('of the runs %j, newest first, shows those at %j', (statuses, shown) => {
  expect(liveRunsOf(statuses.map((status, index) => ({ status, index }))).map(({ index }) => index)).toEqual(shown);
});
