import { canMove, isFinal, TASK_STATUSES } from '@retinue/contracts';
import fc from 'fast-check';
import { applyReport, end, fenceOff, statusesEntered } from './progress.js';

const dispatched = {
  status: 'dispatched',
  holds_slot: true,
  records_stored: 0,
  message_count: 0,
  receipt: {},
  work_dir: null,
};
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
const anyStep = fc.oneof(
  anyReport.map((report) => (task) => applyReport(task, report).progress),
  fc.constant((task) => end(task, { status: 'cancelled' })),
  fc.constant((task) => fenceOff(task, { status: 'failed', failure_reason: 'runtime_offline' })),
);

describe('a task', () => {
  it('stores each record once and in order, whatever is repeated, lost or late', () => {
    fc.assert(
      fc.property(fc.array(anyReport), (reports) => {
        let task = dispatched;
        const stored = [];
        for (const report of [...reports, { offset: 0, records: log }]) {
          const { progress, messages } = applyReport(task, report);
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
    fc.assert(
      fc.property(fc.array(anyStep), (moves) => {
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

  it('enters each status once, in the order of the table, and its reports never ask for a move that is refused', () => {
    fc.assert(
      fc.property(fc.array(anyStep), (steps) => {
        const entered = [];
        const last = steps.reduce((before, step) => {
          const after = step(before);
          entered.push(...statusesEntered(before, after));
          return after;
        }, dispatched);
        expect(entered.join(' ')).toMatch(/^(running ?)?(completed|failed|cancelled)?$/);
        expect(entered.at(-1) ?? 'dispatched').toBe(last.status);
        expect(last.status === 'completed' && !entered.includes('running')).toBe(false);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it('is refused every change of status but these', () => {
    const isAllowed = (from, to) => {
      try {
        return statusesEntered({ status: from }, { status: to, work_dir: null }).length > 0;
      } catch (error) {
        if (!error.message.includes(`from ${from} to ${to}`)) throw error;
        return false;
      }
    };
    const moves = TASK_STATUSES.map((from) => [from, TASK_STATUSES.filter((to) => isAllowed(from, to)).join(' ')]);
    expect(Object.fromEntries(moves)).toEqual({
      deferred: 'queued failed cancelled',
      queued: 'dispatched failed cancelled',
      dispatched: 'running completed failed cancelled',
      running: 'completed failed cancelled',
      completed: '',
      failed: '',
      cancelled: '',
    });
  });
});
