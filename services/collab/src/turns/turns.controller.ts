import { Controller } from '@nestjs/common';
import { Answers } from '@retinue/bus';
import { checkRetry, longFinished, RetinueError, type QueryInput } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { chatArchived } from '../chats/chat-rows.js';
import { DIRECTORY_GRACE } from './removals.js';

/** Answers the scheduler about what its tasks belong to. */
@Controller()
export class TurnsController {
  constructor(private readonly store: Store) {}

  @Answers(checkRetry)
  async check({ first_task_id: turn_id }: QueryInput<typeof checkRetry>) {
    const [turn] = await this.store.query<{ archived: boolean | null; is_withdrawn: boolean }>(
      `SELECT c.archived, c.id IS NOT NULL AND NOT EXISTS (SELECT FROM chat_messages WHERE turn_id = t.id) AS is_withdrawn
       FROM turns t LEFT JOIN chats c ON c.id = t.chat_id WHERE t.id = $1`,
      [turn_id],
    );
    if (!turn) throw new RetinueError('task_not_found', "This task's issue or chat was deleted.");
    if (turn.archived) throw chatArchived();
    if (turn.is_withdrawn)
      throw new RetinueError('task_not_found', "This task's message was stopped and taken back. Send it again.");
    return null;
  }

  @Answers(longFinished)
  async finished({ ids }: QueryInput<typeof longFinished>) {
    const rows = await this.store.query<{ id: string }>(
      `SELECT id FROM unnest($1::uuid[]) AS asked (id)
       WHERE NOT EXISTS (SELECT FROM issues WHERE id = asked.id AND (closed_at IS NULL OR closed_at > now() - ${DIRECTORY_GRACE}))
         AND NOT EXISTS (SELECT FROM chats WHERE id = asked.id
                         AND (agent_id IS NOT NULL OR NOT archived OR updated_at > now() - ${DIRECTORY_GRACE}))
         AND NOT EXISTS (SELECT FROM removals WHERE id = asked.id AND created_at > now() - ${DIRECTORY_GRACE})`,
      [ids],
    );
    return rows.map(({ id }) => id);
  }
}
