import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  createChat,
  DEFAULT_PAGE_SIZE,
  deleteChat,
  getChat,
  listChats,
  toPage,
  updateChat,
  type Chat,
  type ChatRef,
  type CreateChat,
  type ListChats,
  type Member,
  type UpdateChat,
} from '@retinue/contracts';
import { claimId, Store } from '@retinue/store';
import { assertRunnable, Directory, refusalToRun } from '../directory.js';
import { ChatAnswers } from './chat-answers.js';
import { emitChatChanged } from './chat-changed.js';
import { chatNotFound } from './chat-errors.js';
import { ChatRow } from './chat.entity.js';
import { Chats, openChat } from './chats.js';
import { nextChats, type ChatState } from './chats.queries.js';

@Controller()
export class ChatsController {
  constructor(
    private readonly store: Store,
    private readonly directory: Directory,
    private readonly chats: Chats,
    private readonly answers: ChatAnswers,
  ) {}

  @Handles(createChat)
  async create(input: CreateChat, actor: Member) {
    const { agent_id, title = '' } = input;
    assertRunnable((await this.directory.lookUp(actor, [agent_id])).agents.get(agent_id));
    const claim = claimId(input);
    await this.store.transaction((transaction) => openChat(transaction, actor, claim, { agent_id, title }));
    return this.view(claim.id, actor);
  }

  @Handles(listChats)
  async list(input: ListChats, actor: Member) {
    const { limit = DEFAULT_PAGE_SIZE } = input;
    const page = toPage(await nextChats(this.store, actor.user_id, input, limit + 1), limit);
    return { ...page, items: await this.describe(page.items, actor) };
  }

  @Handles(getChat)
  async get({ chat_id }: ChatRef, actor: Member) {
    await this.answers.catchUp(await this.find(chat_id, actor));
    return this.view(chat_id, actor);
  }

  @Handles(updateChat)
  async update({ chat_id, title, pinned, archived }: UpdateChat, actor: Member) {
    const chat = await this.find(chat_id, actor);
    await this.store.transaction(async (transaction) => {
      const columns = { title, pinned, archived, updated_at: () => 'now()' };
      await transaction.manager.update(ChatRow, { id: chat_id }, columns);
      emitChatChanged(transaction, chat);
    });
    return this.view(chat_id, actor);
  }

  @Handles(deleteChat)
  async delete({ chat_id }: ChatRef, actor: Member) {
    const chat = await this.find(chat_id, actor);
    const [view] = await this.describe([chat], actor);
    await this.chats.delete(chat, actor);
    return view!;
  }

  /** A draft's chat is reached through its draft. */
  private async find(id: string, actor: Member): Promise<ChatState> {
    const chat = await this.chats.find(id, actor);
    if (!chat.agent_id) throw chatNotFound();
    return chat;
  }

  private async view(id: string, actor: Member): Promise<Chat> {
    return (await this.describe([await this.find(id, actor)], actor))[0]!;
  }

  private async describe(chats: ChatState[], actor: Member): Promise<Chat[]> {
    const participants = await this.directory.lookUp(
      actor,
      chats.map(({ agent_id }) => agent_id),
    );
    return chats.map((chat) => ({
      ...chat,
      agent_id: chat.agent_id!,
      agent_name: participants.nameOf(chat.agent_id),
      agent_avatar_url: participants.avatarOf(chat.agent_id),
      can_send: !chat.archived && !refusalToRun(participants.agents.get(chat.agent_id!)),
    }));
  }
}
