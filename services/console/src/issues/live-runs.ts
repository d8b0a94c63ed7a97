import type { Task } from '@retinue/contracts';
import { isFinal } from '@retinue/contracts/task-states';

/** Each card follows a transcript, and a browser opens only a few connections to one server. */
const MOST_LIVE_RUNS = 2;

const waits = ({ status }: Pick<Task, 'status'>): number => Number(status === 'queued' || status === 'deferred');

/** Chooses the runs that get a card, from a list that is newest first. Those at work go before those that wait. */
export const liveRunsOf = <Run extends Pick<Task, 'status'>>(runs: Run[]): Run[] =>
  runs
    .filter(({ status }) => !isFinal(status))
    .toReversed()
    .toSorted((a, b) => waits(a) - waits(b))
    .slice(0, MOST_LIVE_RUNS);
