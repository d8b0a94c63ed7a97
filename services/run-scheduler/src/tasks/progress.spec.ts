import { canMove, FAILURE_REASONS, isFinal } from '@retinue/contracts';
import fc from 'fast-check';
import { applyReport, decideRetry, end, fenceOff } from './progress.js';

const dispatched = { status: 'dispatched', holds_slot: true, records_stored: 0, message_count: 0, receipt: {} };
const text = (content) => ({ message: { type: 'text', content: String(content) } });
const log = [
  { started: { work_dir: '/w', isolation: 'none' } },
  text(1),
  { session_id: 's' },
  text(2),
  text(3),
  { ended: { status: 'completed', result: 'r' } },
];
const anyReport = fc
  .tuple(fc.nat(log.length), fc.nat(log.length))
  .map(([offset, length]) => ({ offset, records: log.slice(offset, offset + length) }));

describe('a task', () => {
  it('stores each record once and in order, whatever is repeated, lost or late', () => {
    fc.assert(
      fc.property(fc.array(anyReport), (reports) => {
        let task = dispatched;
        const stored = [];
        for (const report of [...reports, { offset: 0, records: log }]) {
          const { progress, messages = [] } = applyReport(task, report);
          stored.push(...messages.map(({ content }) => content));
          task = progress;
        }
        expect(stored).toEqual(['1', '2', '3']);
        expect(task).toMatchObject({
          status: 'completed',
          result: 'r',
          session_id: 's',
          message_count: 3,
          holds_slot: false,
        });
      }),
      { seed: 1 },
    );
  });

  it('never leaves an end state, and takes nothing once fenced off', () => {
    const steps = fc.oneof(
      anyReport.map((report) => (task) => applyReport(task, report).progress),
      fc.constant((task) => end(task, { status: 'cancelled' })),
      fc.constant((task) => fenceOff(task, { status: 'failed', failure_reason: 'runtime_offline' }).progress),
    );
    fc.assert(
      fc.property(fc.array(steps), (moves) => {
        moves.reduce((before, move) => {
          const after = move(before);
          expect(after.status === before.status || canMove(before.status, after.status)).toBe(true);
          expect(after.holds_slot || isFinal(after.status)).toBe(true);
          expect(before.holds_slot ? before : after).toEqual(before);
          return after;
        }, dispatched);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it('is retried only for faults that may pass', () => {
    const attempts = (reason) => [1, 2, 3].findIndex((attempt) => !decideRetry(reason, attempt)) + 1;
    const retried = FAILURE_REASONS.map((reason) => [reason, attempts(reason)]).filter(([, count]) => count > 1);
    expect(Object.fromEntries(retried)).toEqual({
      runtime_offline: 2,
      runtime_recovery: 2,
      skill_download_failed: 2,
      timeout: 2,
      codex_semantic_inactivity: 2,
      'agent_error.provider_network': 3,
    });
  });
});
