import { Controller } from '@nestjs/common';
import { Bus, Handles } from '@retinue/bus';
import {
  cancelByOrigin,
  listChatMessages,
  sendChatMessage,
  stopChat,
  type ChatRef,
  type ListChatMessages,
  type Member,
  type SendChatMessage,
} from '@retinue/contracts';
import { claimId, Store } from '@retinue/store';
import { assertRunnable, Directory, type Caller } from '../directory.js';
import { chatGuide } from '../prompts/guides.js';
import { assertNotBlank } from '../text.js';
import { readTurns } from '../turns/turn-outcomes.js';
import { ChatAnswers } from './chat-answers.js';
import { emitChatChanged } from './chat-changed.js';
import { chatNotFound } from './chat-errors.js';
import { Chats } from './chats.js';
import { pageOfMessages, takeBackMessages } from './chats.queries.js';

@Controller()
export class MessagesController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly directory: Directory,
    private readonly chats: Chats,
    private readonly answers: ChatAnswers,
  ) {}

  @Handles(sendChatMessage)
  async send(input: SendChatMessage, actor: Member) {
    const { chat_id, content } = input;
    assertNotBlank(content);
    const chat = await this.chats.find(chat_id, actor);
    if (!chat.agent_id) throw chatNotFound();
    const agent = (await this.directory.lookUp(actor, [chat.agent_id])).agents.get(chat.agent_id);
    assertRunnable(agent);
    const { id } = claimId(input);
    const { placement, owner_id } = agent;
    return this.chats.send(chat, actor, { id, content }, () => ({
      placement,
      owner_id,
      prompt: { text: content, guide: chatGuide },
    }));
  }

  @Handles(listChatMessages)
  async list(input: ListChatMessages, caller: Caller) {
    await this.answers.catchUp(await this.chats.find(input.chat_id, caller));
    return pageOfMessages(this.store, input);
  }

  @Handles(stopChat)
  async stop({ chat_id }: ChatRef, actor: Member) {
    const chat = await this.chats.find(chat_id, actor);
    const turn_ids = await this.answers.pendingTurns(chat);
    // The scheduler can cancel only the turns that it has, so those in the outbox go first.
    await this.store.commands.flush(chat_id);
    await this.bus.command(cancelByOrigin, { origin: { kind: 'chat', id: chat_id }, actor });
    const tasks = await readTurns(this.bus, turn_ids);
    await this.answers.record(tasks);

    const begun = new Set(tasks.filter(({ has_begun }) => has_begun).map(({ turn_id }) => turn_id));
    const untouched = tasks.filter(({ turn_id, status }) => status === 'cancelled' && !begun.has(turn_id));
    return this.store.transaction(async (transaction) => {
      const restored = await takeBackMessages(
        transaction,
        untouched.map(({ turn_id }) => turn_id),
      );
      if (restored.length > 0) emitChatChanged(transaction, chat);
      return { restored };
    });
  }
}
