import { Controller } from '@nestjs/common';
import { Bus, Handles } from '@retinue/bus';
import {
  cancelByOrigin,
  DEFAULT_PAGE_SIZE,
  listChatMessages,
  sendChatMessage,
  stopChat,
  type ChatMessage,
  type ChatRef,
  type ListChatMessages,
  type Member,
  type SendChatMessage,
} from '@retinue/contracts';
import { claimId, conditionsOf, Store } from '@retinue/store';
import { assertRunnable, Directory, type Caller } from '../directory.js';
import { Feed } from '../live/feed.js';
import { fitting, toFittingPage, type Sized } from '../pages.js';
import { chatGuide } from '../prompts/guides.js';
import { assertNotBlank } from '../text.js';
import { Turns } from '../turns/turns.js';
import { ChatAnswers } from './chat-answers.js';
import { chatChanged, chatNotFound } from './chat-rows.js';
import { Chats } from './chats.js';
import { readTurns } from '../turns/turn-requests.js';

@Controller()
export class MessagesController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly feed: Feed,
    private readonly directory: Directory,
    private readonly chats: Chats,
    private readonly answers: ChatAnswers,
    private readonly turns: Turns,
  ) {}

  @Handles(sendChatMessage)
  async send(input: SendChatMessage, actor: Member) {
    const { chat_id, content } = input;
    assertNotBlank(content);
    const chat = await this.chats.find(chat_id, actor);
    if (!chat.agent_id) throw chatNotFound();
    const agent = (await this.directory.lookUp(actor, [chat.agent_id])).agents.get(chat.agent_id);
    assertRunnable(agent);
    const { id } = await claimId(this.store, sendChatMessage, input, actor);
    const { placement, owner_id } = agent;
    return this.chats.send(chat, actor, { id, content }, () => ({
      placement,
      owner_id,
      prompt: content,
      guide: chatGuide,
    }));
  }

  @Handles(listChatMessages)
  async list({ chat_id, thread, cursor, limit = DEFAULT_PAGE_SIZE }: ListChatMessages, caller: Caller) {
    await this.answers.catchUp(await this.chats.find(chat_id, caller));
    const parameters: unknown[] = [chat_id, limit + 1];
    const conditions = conditionsOf(
      { 'position < ?': cursor, 'turn_id = (SELECT turn_id FROM chat_messages WHERE id = ?)': thread },
      parameters,
    );
    const rows = await this.store.query<ChatMessage & Sized & { position: string }>(
      fitting(
        `SELECT * FROM chat_messages WHERE chat_id = $1 ${conditions} ORDER BY position DESC LIMIT $2`,
        'content',
        'position DESC',
      ),
      parameters,
    );
    return toFittingPage(rows, limit, ({ position }) => position);
  }

  @Handles(stopChat)
  async stop({ chat_id }: ChatRef, actor: Member) {
    const chat = await this.chats.find(chat_id, actor);
    const turn_ids = await this.answers.pendingTurns(chat);
    await this.turns.flushChat(chat_id);
    await this.bus.command(cancelByOrigin, { origin: { kind: 'chat', id: chat_id }, actor });
    const tasks = await readTurns(this.bus, turn_ids);
    await this.answers.record(tasks);

    const begun = new Set(tasks.filter(({ has_begun }) => has_begun).map(({ turn_id }) => turn_id));
    const untouched = tasks.filter(({ turn_id, status }) => status === 'cancelled' && !begun.has(turn_id));
    return this.feed.write(actor, async (writing) => {
      const messages = await writing.query<{ content: string }>(
        `WITH gone AS (DELETE FROM chat_messages WHERE turn_id = ANY($1) RETURNING *)
         SELECT content FROM gone WHERE role = 'user' ORDER BY position`,
        [untouched.map(({ turn_id }) => turn_id)],
      );
      if (messages.length > 0) writing.note(chatChanged(chat));
      return { restored: messages.map(({ content }) => content) };
    });
  }
}
