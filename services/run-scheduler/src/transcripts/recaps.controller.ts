import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import { getRecap, getTaskPrompt, type Recap, type TaskPrompt, type TaskRef } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { IsNull } from 'typeorm';
import type { Reader } from '../runs/audience.js';
import { TaskViews } from '../runs/task-views.js';
import { TaskRow } from '../runs/task.entity.js';
import { readEarlierAttempts, readPastTurns } from './recaps.queries.js';

/** Reads what was asked of a task, and before it. A recap lets a conversation's history outlive the tool's session. */
@Controller()
export class RecapsController {
  constructor(
    private readonly store: Store,
    private readonly views: TaskViews,
  ) {}

  /** A provider's prompt stays unread, since it may quote comments that have been deleted. */
  @Handles(getTaskPrompt)
  async prompt({ task_id: id }: TaskRef, reader: Reader): Promise<TaskPrompt> {
    await this.views.get(id, reader);
    const task = await this.store.manager.findOne(TaskRow, {
      select: { id: true, prompt: true },
      where: { id, prompt_provider: IsNull() },
    });
    return { prompt: task?.prompt ?? null };
  }

  @Handles(getRecap)
  async recap({ task_id }: TaskRef, reader: Reader): Promise<Recap> {
    const { conversation_id, position, attempt } = await this.views.get(task_id, reader);
    const turns = await readPastTurns(this.store, conversation_id, position);
    const earlier_attempts = attempt > 1 ? await readEarlierAttempts(this.store, task_id) : undefined;
    return { turns, omitted: (turns[0]?.total ?? 0) - turns.length, earlier_attempts };
  }
}
