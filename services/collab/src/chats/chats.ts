import { Injectable } from '@nestjs/common';
import { RetinueError, type ChatMessage, type Member, type StartRun } from '@retinue/contracts';
import { derivedId, insertIfNew, Store, type Transaction } from '@retinue/store';
import type { Caller } from '../directory.js';
import { cut } from '../text.js';
import { RemovalRow } from '../turns/removal.entity.js';
import { endTasks, firstAnswer, startTurn } from '../turns/scheduler-commands.js';
import { emitChatChanged } from './chat-changed.js';
import { chatArchived, chatNotFound } from './chat-errors.js';
import { ChatRow } from './chat.entity.js';
import { findChat, findSentMessage, insertExchange, touchChat, type ChatState } from './chats.queries.js';

/** This says which agent answers a message, and what it is told. */
type Answerer = Pick<StartRun, 'placement' | 'owner_id' | 'hidden' | 'prompt'>;

const TITLE_LENGTH = 60;
const SUMMARY_LENGTH = 200;

const titleOf = (content: string): string =>
  cut(cut(content.trim(), 10 * TITLE_LENGTH).replaceAll(/[\s\p{Cc}]+/gu, ' '), TITLE_LENGTH).trim();

const messageWithdrawn = () =>
  new RetinueError('already_created', 'This request already sent a message, which was then stopped and taken back.');

/** Stores a chat, and says whether it is new. A repeated request does not bring back one that was deleted. */
export async function openChat(
  transaction: Transaction,
  { workspace_id, user_id }: Member,
  { id, repeated }: { id: string; repeated: boolean },
  fields: Pick<ChatRow, 'agent_id' | 'title'>,
): Promise<boolean> {
  if (repeated && (await transaction.manager.existsBy(RemovalRow, { id }))) return false;
  const chat = { ...fields, id, workspace_id, user_id };
  const isNew = await insertIfNew(transaction, ChatRow, chat);
  if (isNew) emitChatChanged(transaction, chat);
  return isNew;
}

/** Does what a chat with an agent and a chat with the Agent Builder have in common. */
@Injectable()
export class Chats {
  constructor(private readonly store: Store) {}

  /** Role counts for nothing: a chat is read by its person, and by the run that serves it. */
  async find(id: string, caller: Caller): Promise<ChatState> {
    const chat = await findChat(this.store, caller.workspace_id, id);
    if (!chat || (caller.kind === 'run' ? caller.chat_id !== id : caller.user_id !== chat.user_id))
      throw chatNotFound();
    return chat;
  }

  /**
   * Commits the message, its empty answer and its turn together. Sending under the same id again changes nothing.
   * @param answererOf This runs under the chat's lock, before the message is added.
   */
  async send(
    { id: chat_id }: ChatRow,
    actor: Member,
    { id, content }: { id: string; content: string },
    answererOf: (transaction: Transaction) => Promise<Answerer> | Answerer,
  ): Promise<ChatMessage> {
    const turn_id = derivedId(id, 'turn');
    const { message, start } = await this.store.transaction(async (transaction) => {
      const chat = await touchChat(transaction, chat_id, titleOf(content));
      if (!chat) throw chatNotFound();
      const earlier = await findSentMessage(transaction, turn_id, id);
      if (earlier?.id === null) throw messageWithdrawn();
      if (earlier) return { message: earlier };
      if (chat.archived) throw chatArchived();

      const answerer = await answererOf(transaction);
      emitChatChanged(transaction, chat);
      return {
        message: await insertExchange(transaction, {
          id,
          answer_id: derivedId(id, 'answer'),
          chat_id,
          turn_id,
          content,
          agent_id: answerer.placement.agent_id,
          user_id: actor.user_id,
        }),
        start: startTurn(transaction, actor, {
          ...answerer,
          task_id: turn_id,
          origin: { kind: 'chat', id: chat_id },
          audience: 'originator',
          conversation_id: chat_id,
          priority: 'medium',
          summary: cut(content, SUMMARY_LENGTH),
        }),
      };
    });
    await firstAnswer(start);
    return message;
  }

  async delete(chat: ChatRow, actor: Member): Promise<void> {
    const ending = await this.store.transaction(async (transaction) => {
      const { affected } = await transaction.manager.delete(ChatRow, { id: chat.id });
      if (!affected) return undefined;
      emitChatChanged(transaction, chat);
      return endTasks(transaction, actor, { kind: 'chat', id: chat.id });
    });
    await firstAnswer(ending);
  }
}
