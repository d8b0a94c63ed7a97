import fc from 'fast-check';
import { judge } from './verdict.js';

const HOUR = 3_600_000;
const failure = (http_status, retry_after) => ({ http_status, error: 'It failed.', retry_after });
const on = (tries) => ({ tries, is_manual: false });

it('retries nine times over three days, each up to a tenth late, and then gives up', () => {
  [5 / 3_600, 5 / 60, 0.5, 2, 5, 10, 14, 20, 24].forEach((hours, index) => {
    const { waitMs } = judge(failure(500), on(index + 1), 5_000);
    expect(waitMs).toBeGreaterThanOrEqual(Math.floor(hours * HOUR));
    expect(waitMs).toBeLessThanOrEqual(hours * HOUR * 1.1 + 1);
  });
  expect(judge(failure(500), on(10), 5_000)).toEqual({ kind: 'failed', disable: 'failing' });
});

it.each([
  [500, undefined, 0],
  [429, undefined, 5_000],
  [502, 'soon', 5_000],
  [504, '-1', 5_000],
  [503, '120', 120_000],
  [503, '9'.repeat(30), HOUR],
  [503, 'Fri, 01 Jan 2100 00:00:00 GMT', HOUR],
  [503, 'Sat, 01 Jan 2000 00:00:00 GMT', 0],
])('HTTP %i with Retry-After %s pauses the webhook for %i ms', (status, header, pauseMs) => {
  expect(judge(failure(status, header), on(1), 5_000)).toMatchObject({ kind: 'retry', pauseMs });
  expect(judge(failure(status, header), { tries: 1, is_manual: true }, 5_000)).toEqual({ kind: 'failed', pauseMs });
});

it('waits a whole, bounded time that outlasts the pause, whatever Retry-After holds', () => {
  const header = fc.oneof(
    fc.string(),
    fc.nat().map(String),
    fc.date({ noInvalidDate: true }).map((date) => date.toUTCString()),
  );
  fc.assert(
    fc.property(header, (retryAfter) => {
      const { waitMs, pauseMs } = judge(failure(429, retryAfter), on(1), 5_000);
      expect(Number.isInteger(waitMs)).toBe(true);
      expect(waitMs).toBeGreaterThanOrEqual(Math.max(pauseMs, 5_000));
      expect(waitMs).toBeLessThanOrEqual(HOUR * 1.1 + 1);
    }),
    { seed: 1 },
  );
});
