import { Injectable } from '@nestjs/common';
import { PRIORITIES, RetinueError, type ChatMessage, type Member } from '@retinue/contracts';
import { derivedId, Store } from '@retinue/store';
import type { Caller } from '../directory.js';
import { Feed, type Writing } from '../live/feed.js';
import { cut } from '../text.js';
import { Turns } from '../turns/turns.js';
import { CHAT_COLUMNS, chatArchived, chatChanged, chatNotFound, type ChatRow } from './chat-rows.js';
import type { TurnRequest } from '../turns/turn-requests.js';

/** Who answers a message, and what it is told. */
export type Answerer = Pick<TurnRequest, 'placement' | 'owner_id' | 'hidden' | 'prompt' | 'guide'>;

const TITLE_LENGTH = 60;

const titleOf = (content: string): string =>
  cut(cut(content.trim(), 10 * TITLE_LENGTH).replaceAll(/[\s\p{Cc}]+/gu, ' '), TITLE_LENGTH).trim();

/** What a chat with an agent and one with the Agent Builder have in common. */
@Injectable()
export class Chats {
  constructor(
    private readonly store: Store,
    private readonly feed: Feed,
    private readonly turns: Turns,
  ) {}

  /** Role counts for nothing: a chat is read by its person, and by the run that serves it. */
  async find(id: string, caller: Caller): Promise<ChatRow> {
    const [chat] = await this.store.query<ChatRow>(
      `SELECT ${CHAT_COLUMNS} FROM chats c WHERE id = $1 AND workspace_id = $2`,
      [id, caller.workspace_id],
    );
    if (!chat || (caller.kind === 'run' ? caller.chat_id !== id : caller.user_id !== chat.user_id))
      throw chatNotFound();
    return chat;
  }

  /**
   * Commits the message, its empty answer and its turn together. Sending under the same id again changes nothing.
   * @param answererOf Runs under the chat's lock, before the message is added.
   */
  async send(
    chat: ChatRow,
    actor: Member,
    { id, content }: { id: string; content: string },
    answererOf: (writing: Writing) => Promise<Answerer> | Answerer,
  ): Promise<ChatMessage> {
    const turn_id = derivedId(id, 'turn');
    const { message, requests } = await this.feed.write(actor, async (writing) => {
      const [locked] = await writing.query<Pick<ChatRow, 'archived'>>(
        `UPDATE chats SET activity = nextval('chat_activity'), updated_at = now(), title = coalesce(nullif(title, ''), $2)
         WHERE id = $1 RETURNING archived`,
        [chat.id, titleOf(content)],
      );
      if (!locked) throw chatNotFound();
      const [earlier] = await writing.query<ChatMessage | { id: null }>(
        'SELECT m.* FROM turns t LEFT JOIN chat_messages m ON m.id = $2 WHERE t.id = $1',
        [turn_id, id],
      );
      if (earlier?.id === null) throw messageWithdrawn();
      if (earlier) return { message: earlier, requests: [] };
      if (locked.archived) throw chatArchived();

      const answerer = await answererOf(writing);
      const [added] = await writing.query<ChatMessage>(
        `INSERT INTO chat_messages (id, chat_id, turn_id, task_id, role, content, status)
         VALUES ($1, $3, $4, $4, 'user', $5, 'completed'), ($2, $3, $4, $4, 'assistant', '', 'pending') RETURNING *`,
        [id, derivedId(id, 'answer'), chat.id, turn_id, content],
      );
      const request: TurnRequest = {
        ...answerer,
        id: turn_id,
        actor,
        conversation_id: chat.id,
        chat_id: chat.id,
        priority: PRIORITIES.indexOf('medium'),
        summary: cut(content, 200),
      };
      writing.note(chatChanged(chat));
      return { message: added!, requests: await this.turns.add(writing, request, { chain_id: turn_id, links: 0 }) };
    });
    await this.turns.send(requests);
    return message;
  }
}

const messageWithdrawn = () =>
  new RetinueError('already_created', 'This request already sent a message, which was then stopped and taken back.');
