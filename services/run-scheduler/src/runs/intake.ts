import { Injectable } from '@nestjs/common';
import type { RunStart, StartRun } from '@retinue/contracts';
import { Batcher } from '@retinue/flow';
import { currentTraceparent } from '@retinue/observability';
import { Store } from '@retinue/store';
import { scheduleAgents } from './agents/agents.queries.js';
import { insertTasks } from './intake.queries.js';
import { emitCreations } from './task-events.js';
import type { TaskRow } from './task.entity.js';
import { WorkSignals } from './work-signals.js';

/** Only a retry that a person asks for has these. */
export type Ancestry = Partial<Pick<TaskRow, 'parent_task_id' | 'first_task_id'>>;

type Arrival = StartRun & Ancestry & { traceparent?: string };

function rowOf({ task_id, origin, prompt, placement, actor: _actor, ...columns }: Arrival): Partial<TaskRow> {
  return {
    ...columns,
    id: task_id,
    workspace_id: placement.workspace_id,
    agent_id: placement.agent_id,
    origin_kind: origin.kind,
    origin_id: origin.id,
    trigger_id: origin.trigger_id,
    ...('provider' in prompt
      ? { prompt: '', prompt_provider: prompt.provider }
      : { prompt: prompt.text, guide: prompt.guide, repository: prompt.repository }),
  };
}

/** Commits new tasks, many to a transaction. Whoever calls it has judged the originator's Access. */
@Injectable()
export class Intake {
  private readonly arrivals = new Batcher((arrivals: Arrival[]) => this.commit(arrivals), { max: 50 });

  constructor(
    private readonly store: Store,
    private readonly signals: WorkSignals,
  ) {}

  /** Passes over a task that exists already. Says what a new one has to wait for. */
  start(run: StartRun & Ancestry): Promise<RunStart> {
    return this.arrivals.add({ ...run, traceparent: currentTraceparent() });
  }

  private async commit(arrivals: Arrival[]): Promise<RunStart[]> {
    const tasks = await this.store.transaction(async (transaction) => {
      // The agents are locked first, so that each one's tasks commit in their queue order.
      await scheduleAgents(transaction, arrivals);
      const addedIds = await insertTasks(transaction, arrivals.map(rowOf));
      // A request and its repeat can share a batch, and only the first of them counts.
      const added = arrivals.filter(({ task_id }) => addedIds.delete(task_id));
      return emitCreations(
        transaction,
        added.map(({ task_id, parent_task_id = null, actor }) => ({ id: task_id, parent_task_id, actor })),
      );
    });
    if (tasks.length > 0) this.signals.emit('queued', tasks);
    return arrivals.map(({ task_id }) => {
      const task = tasks.find(({ id }) => id === task_id);
      return { waits_for_conversation: task?.is_ready === false, wait_reason: task?.wait_reason };
    });
  }
}
