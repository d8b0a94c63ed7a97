import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { hasCode, isFinal, type AnswerStatus } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { proseOf } from '../drafts/draft-block.js';
import { mergeReply } from '../drafts/merge-reply.js';
import { readTurns, type TurnOutcome } from '../turns/turn-outcomes.js';
import { emitChatChanged } from './chat-changed.js';
import { ChatMessageRow, ChatRow } from './chat.entity.js';
import { storeAnswer, type ChatState } from './chats.queries.js';

/** Fills in a chat's answers from their tasks. */
@Injectable()
export class ChatAnswers {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
  ) {}

  /** The last task of each turn gives its answer. */
  async record(tasks: TurnOutcome[]): Promise<void> {
    for (const task of new Map(tasks.map((outcome) => [outcome.turn_id, outcome])).values()) {
      if (isFinal(task.status) || task.task_id !== task.turn_id) await this.fillIn(task);
    }
  }

  /** Someone who has seen a task end must find its answer, even before its event has arrived here. */
  async catchUp(chat: ChatState): Promise<void> {
    if (!chat.pending) return;
    try {
      await this.record(await readTurns(this.bus, await this.pendingTurns(chat)));
    } catch (error) {
      if (!hasCode(error, 'unavailable')) throw error;
    }
  }

  async pendingTurns({ id }: ChatRow): Promise<string[]> {
    const answers = await this.store.manager.findBy(ChatMessageRow, { chat_id: id, status: 'pending' });
    return answers.map(({ turn_id }) => turn_id);
  }

  private async fillIn(task: TurnOutcome): Promise<void> {
    const { turn_id, task_id, chat_id, text } = task;
    if (!chat_id) return;
    const status = isFinal(task.status) ? (task.status as AnswerStatus) : 'pending';
    await this.store.transaction(async (transaction) => {
      const where = { id: chat_id };
      const chat = await transaction.manager.findOne(ChatRow, { where, lock: { mode: 'for_no_key_update' } });
      if (!chat) return;
      const isDraft = !chat.agent_id;
      const shown = isDraft ? proseOf(text, { isWhole: status === 'completed' }) : text;
      const content = status === 'pending' ? '' : shown;
      const error = status === 'failed' ? task.error : null;
      if (!(await storeAnswer(transaction, { turn_id, task_id, status, content, error }))) return;
      if (isDraft && status !== 'pending' && !chat.archived) {
        const unapplied = await mergeReply(transaction, chat, text, { isWhole: status === 'completed' });
        await transaction.manager.update(ChatMessageRow, { chat_id, turn_id, role: 'assistant' }, { unapplied });
      }
      emitChatChanged(transaction, chat);
    });
  }
}
