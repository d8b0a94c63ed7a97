import { Controller, type OnModuleInit } from '@nestjs/common';
import { Answers } from '@retinue/bus';
import { checkRetry, longFinished, RetinueError, type QueryInput } from '@retinue/contracts';
import { Sweep } from '@retinue/service';
import { OlderThan, Store } from '@retinue/store';
import { chatArchived } from './chats/chat-errors.js';
import { RemovalRow } from './turns/removal.entity.js';
import { finishedBefore, stateOfTurn } from './turns/turns.queries.js';

/** A directory outlives its issue or chat by this long. */
const DIRECTORY_GRACE = '24 hours';

/** Tells the scheduler what has become of the issues and chats that its tasks were started from. */
@Controller()
export class OriginsController implements OnModuleInit {
  constructor(
    private readonly store: Store,
    private readonly sweep: Sweep,
  ) {}

  onModuleInit(): void {
    this.sweep.add('forget old removals', () =>
      this.store.manager.delete(RemovalRow, { created_at: OlderThan(DIRECTORY_GRACE) }),
    );
  }

  @Answers(checkRetry)
  async checkRetry({ first_task_id }: QueryInput<typeof checkRetry>) {
    const turn = await stateOfTurn(this.store, first_task_id);
    if (!turn) throw new RetinueError('task_not_found', "This task's issue or chat was deleted.");
    if (turn.archived) throw chatArchived();
    if (turn.is_withdrawn)
      throw new RetinueError('task_not_found', "This task's message was stopped and taken back. Send it again.");
    return null;
  }

  @Answers(longFinished)
  longFinished({ ids }: QueryInput<typeof longFinished>) {
    return finishedBefore(this.store, ids, DIRECTORY_GRACE);
  }
}
