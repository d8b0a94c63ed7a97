import { Controller } from '@nestjs/common';
import { Answers, Handles } from '@retinue/bus';
import {
  agentActivity,
  getTask,
  listTasks,
  prioritiseByOrigin,
  type GetTask,
  type ListTasks,
  type QueryInput,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { In, Not } from 'typeorm';
import { readActivity } from './admission/activity.js';
import type { Reader } from './audience.js';
import { ofOrigin } from './cancellations.js';
import { TaskViews } from './task-views.js';
import { TaskRow } from './task.entity.js';
import { WorkSignals } from './work-signals.js';

@Controller()
export class TasksController {
  constructor(
    private readonly store: Store,
    private readonly views: TaskViews,
    private readonly signals: WorkSignals,
  ) {}

  @Handles(getTask)
  async get({ task_id }: GetTask, reader: Reader) {
    return this.views.get(await this.views.wholeId(task_id, reader), reader);
  }

  @Handles(listTasks)
  list(input: ListTasks, reader: Reader) {
    return this.views.list(input, reader);
  }

  @Answers(agentActivity)
  activity({ agents }: QueryInput<typeof agentActivity>) {
    return readActivity(this.store, agents);
  }

  @Answers(prioritiseByOrigin)
  async prioritise({ origin, priority }: QueryInput<typeof prioritiseByOrigin>) {
    const changed = await this.store.transaction(async ({ manager }) => {
      const tasks = await manager.find(TaskRow, {
        select: { id: true, agent_id: true, conversation_id: true, queue_order: true, machine_id: true },
        where: { ...ofOrigin(origin), status: In(['deferred', 'queued']), priority: Not(priority) },
        order: { id: 'ASC' },
        lock: { mode: 'for_no_key_update' },
      });
      if (tasks.length > 0) await manager.update(TaskRow, { id: In(tasks.map(({ id }) => id)) }, { priority });
      return tasks;
    });
    if (changed.length > 0) this.signals.emit('queued', changed);
    return null;
  }
}
