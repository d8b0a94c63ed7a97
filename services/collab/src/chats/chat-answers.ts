import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { hasCode, isFinal } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { proseOf } from '../builder/draft-block.js';
import { mergeReply } from '../builder/draft-rows.js';
import { Feed } from '../live/feed.js';
import { CHAT_COLUMNS, chatChanged, type ChatRow } from './chat-rows.js';
import { readTurns, type TurnOutcome } from '../turns/turn-requests.js';

/** Fills in a chat's answers from their tasks. */
@Injectable()
export class ChatAnswers {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly feed: Feed,
  ) {}

  /** The last task of each turn gives its answer. */
  async record(tasks: TurnOutcome[]): Promise<void> {
    for (const task of new Map(tasks.map((outcome) => [outcome.turn_id, outcome])).values()) {
      if (isFinal(task.status) || task.task_id !== task.turn_id) await this.fillIn(task);
    }
  }

  /** Someone who has seen a task end must find its answer, even before its event has arrived here. */
  async catchUp(chat: ChatRow): Promise<void> {
    if (!chat.pending_task_id) return;
    try {
      await this.record(await this.pendingTasks(chat));
    } catch (error) {
      if (!hasCode(error, 'unavailable')) throw error;
    }
  }

  async pendingTurns({ id }: ChatRow): Promise<string[]> {
    const turns = await this.store.query<{ turn_id: string }>(
      `SELECT turn_id FROM chat_messages WHERE chat_id = $1 AND status = 'pending'`,
      [id],
    );
    return turns.map(({ turn_id }) => turn_id);
  }

  private async pendingTasks(chat: ChatRow): Promise<TurnOutcome[]> {
    return readTurns(this.bus, await this.pendingTurns(chat));
  }

  private fillIn(task: TurnOutcome): Promise<void> {
    const { turn_id, task_id, chat_id, text, error } = task;
    const status = isFinal(task.status) ? task.status : 'pending';
    return this.feed.write(task, async (writing) => {
      const [chat] = await writing.query<ChatRow>(
        `SELECT ${CHAT_COLUMNS} FROM chats c WHERE id = $1 FOR NO KEY UPDATE`,
        [chat_id],
      );
      if (!chat) return;
      const content =
        status === 'pending' ? '' : chat.agent_id ? text : proseOf(text, { isWhole: status === 'completed' });
      // A task's end is final, so a read that was made before it must not undo it. Nor may a retry that fails take an answer away.
      const [changed] = await writing.query(
        `UPDATE chat_messages SET task_id = $2, status = $3, content = $4, error = $5, updated_at = now()
         WHERE turn_id = $1 AND role = 'assistant' AND (task_id <> $2 OR status = 'pending' AND $3 <> 'pending')
           AND (status <> 'completed' OR $3 = 'completed') RETURNING 1`,
        [turn_id, task_id, status, content, status === 'failed' ? error : null],
      );
      if (!changed) return;
      if (!chat.agent_id && status === 'completed' && !chat.archived) await mergeReply(writing, chat.id, text);
      writing.note(chatChanged(chat));
    });
  }
}
