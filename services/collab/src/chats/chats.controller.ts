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
import { claimId, conditionsOf, Store } from '@retinue/store';
import { assertRunnable, Directory, refusalToRun } from '../directory.js';
import { Feed } from '../live/feed.js';
import { Removals } from '../turns/removals.js';
import { ChatAnswers } from './chat-answers.js';
import { CHAT_COLUMNS, chatChanged, chatNotFound, type ChatRow } from './chat-rows.js';
import { Chats } from './chats.js';

/** One number orders the list and pages it. */
const POSITION = '(activity + CASE WHEN pinned THEN 100000000000000 ELSE 0 END)';

@Controller()
export class ChatsController {
  constructor(
    private readonly store: Store,
    private readonly feed: Feed,
    private readonly directory: Directory,
    private readonly chats: Chats,
    private readonly answers: ChatAnswers,
    private readonly removals: Removals,
  ) {}

  @Handles(createChat)
  async create(input: CreateChat, actor: Member) {
    const { workspace_id, agent_id, title = '' } = input;
    assertRunnable((await this.directory.lookUp(actor, [agent_id])).agents.get(agent_id));
    const { id } = await claimId(this.store, createChat, input, actor);
    await this.feed.write(actor, async (writing) => {
      await writing.query(
        `INSERT INTO chats (id, workspace_id, user_id, agent_id, title) SELECT $1, $2, $3, $4, $5
         WHERE NOT EXISTS (SELECT FROM removals WHERE id = $1) ON CONFLICT (id) DO NOTHING`,
        [id, workspace_id, actor.user_id, agent_id, title],
      );
      writing.note(chatChanged({ id, agent_id, user_id: actor.user_id }));
    });
    return this.view(id, actor);
  }

  @Handles(listChats)
  async list(
    { workspace_id, agent_id, archived = false, cursor, limit = DEFAULT_PAGE_SIZE }: ListChats,
    actor: Member,
  ) {
    const parameters: unknown[] = [workspace_id, actor.user_id, archived, limit + 1];
    const rows = await this.store.query<ChatRow & { position: string }>(
      `SELECT ${CHAT_COLUMNS}, ${POSITION} AS position FROM chats c
       WHERE workspace_id = $1 AND user_id = $2 AND archived = $3 AND agent_id IS NOT NULL
         ${conditionsOf({ 'agent_id = ?': agent_id, [`${POSITION} < ?`]: cursor }, parameters)}
       ORDER BY position DESC LIMIT $4`,
      parameters,
    );
    const page = toPage(rows, limit);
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
    await this.feed.write(actor, async (writing) => {
      await writing.query(
        `UPDATE chats SET title = coalesce($2, title), pinned = coalesce($3, pinned), archived = coalesce($4, archived), updated_at = now()
         WHERE id = $1`,
        [chat_id, title, pinned, archived],
      );
      writing.note(chatChanged(chat));
    });
    return this.view(chat_id, actor);
  }

  @Handles(deleteChat)
  async delete({ chat_id }: ChatRef, actor: Member) {
    const chat = await this.find(chat_id, actor);
    const [view] = await this.describe([chat], actor);
    await this.removals.remove({ kind: 'chat', id: chat_id }, actor, (writing) => writing.note(chatChanged(chat)));
    return view!;
  }

  /** A draft's chat is reached through its draft. */
  private async find(id: string, actor: Member): Promise<ChatRow> {
    const chat = await this.chats.find(id, actor);
    if (!chat.agent_id) throw chatNotFound();
    return chat;
  }

  private async view(id: string, actor: Member): Promise<Chat> {
    return (await this.describe([await this.find(id, actor)], actor))[0]!;
  }

  private async describe(chats: ChatRow[], actor: Member): Promise<Chat[]> {
    const participants = await this.directory.lookUp(
      actor,
      chats.map(({ agent_id }) => agent_id),
    );
    return chats.map((chat) => ({
      ...chat,
      agent_id: chat.agent_id!,
      agent_name: participants.nameOf(chat.agent_id),
      agent_avatar_url: participants.avatarOf(chat.agent_id),
      pending: chat.pending_task_id !== null,
      can_send: !chat.archived && !refusalToRun(participants.agents.get(chat.agent_id!)),
    }));
  }
}
