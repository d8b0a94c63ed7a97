import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import { getRecap, type Recap, type TaskRef } from '@retinue/contracts';
import { Store } from '@retinue/store';
import type { Reader } from '../runs/audience.js';
import { TaskViews } from '../runs/task-views.js';
import { readEarlierAttempts, readPastTurns } from './recaps.queries.js';

/** A recap lets a conversation's history outlive the tool's session. */
@Controller()
export class RecapsController {
  constructor(
    private readonly store: Store,
    private readonly views: TaskViews,
  ) {}

  @Handles(getRecap)
  async recap({ task_id }: TaskRef, reader: Reader): Promise<Recap> {
    const { conversation_id, position, attempt } = await this.views.get(task_id, reader);
    const turns = await readPastTurns(this.store, conversation_id, position);
    const earlier_attempts = attempt > 1 ? await readEarlierAttempts(this.store, task_id) : undefined;
    return { turns, omitted: (turns[0]?.total ?? 0) - turns.length, earlier_attempts };
  }
}
