/** The scheduler's part of a run's trace. Its work is batched across tasks, so each span is given its parent by hand. */
import { continueTrace } from '@retinue/observability';
import type { TaskProgress } from './progress.js';
import type { TaskRow } from './task.entity.js';

type TracedTask = Pick<TaskRow, 'id' | 'traceparent'>;

export interface DispatchSpan {
  traceparent: string;
  /** Call it only once the dispatch is sent. */
  end(): void;
}

/** Covers the wait in the queue and then the pick-up. */
export function startDispatchSpan(
  { id, traceparent, created_at }: TracedTask & { created_at: string },
  { agent_id, machine_id }: { agent_id: string; machine_id: string },
  pickedUpAt: number,
): DispatchSpan | undefined {
  if (!traceparent) return undefined;
  const attributes = { 'retinue.task.id': id, 'retinue.agent.id': agent_id, 'retinue.machine.id': machine_id };
  const wait = continueTrace(traceparent, 'wait in queue', {
    startedAt: Math.min(Date.parse(created_at), pickedUpAt),
    attributes,
  });
  const dispatch = continueTrace(traceparent, 'pick up and dispatch', {
    kind: 'producer',
    startedAt: pickedUpAt,
    attributes,
  });
  return (
    dispatch && {
      traceparent: dispatch.traceparent,
      end() {
        wait?.end({}, pickedUpAt);
        dispatch.end();
      },
    }
  );
}

/** Covers the commit of a task's ending, whether a daemon reported it or the scheduler decided it. */
export function traceEnding(
  { id, traceparent, status, failure_reason }: TracedTask & TaskProgress,
  startedAt: number,
): void {
  continueTrace(traceparent, 'end task', { startedAt })?.end({
    'retinue.task.id': id,
    'retinue.task.status': status,
    'error.type': failure_reason,
  });
}
