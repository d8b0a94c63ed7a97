import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import {
  allPages,
  assertMayUse,
  describeWorkspace,
  findRuntime,
  listSkills,
  RetinueError,
  runtimeNotFound,
  runtimeOffline,
  type closeDraft,
  type DraftFields,
  type Member,
  type Model,
  type QueryInput,
  type Runtime,
  type SkillSummary,
  type WorkspaceFacts,
} from '@retinue/contracts';
import { Store, type Sql } from '@retinue/store';
import { IsNull } from 'typeorm';
import { ChatAnswers } from '../chats/chat-answers.js';
import { emitChatChanged } from '../chats/chat-changed.js';
import { ChatRow } from '../chats/chat.entity.js';
import { findDraft, type DraftState } from './drafts.queries.js';

export const replyPending = () =>
  new RetinueError('reply_pending', 'The Builder is still writing. Wait for its reply, or stop it.');

export async function readDraft(sql: Sql, id: string, actor: Member): Promise<DraftState> {
  const draft = await findDraft(sql, actor, id);
  if (!draft) throw new RetinueError('draft_not_found', 'There is no such draft, or it is not yours.');
  return draft;
}

async function stillThere(ids: string[], list: () => Promise<{ id: string }[]>): Promise<string[]> {
  if (ids.length === 0) return ids;
  const present = new Set((await list()).map(({ id }) => id));
  return ids.filter((id) => present.has(id));
}

@Injectable()
export class Drafts {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly answers: ChatAnswers,
  ) {}

  /** Finds the draft, and first merges in a reply that has just ended. */
  async findCurrent(id: string, actor: Member): Promise<DraftState> {
    const draft = await readDraft(this.store, id, actor);
    if (!draft.pending) return draft;
    await this.answers.catchUp(draft);
    return readDraft(this.store, id, actor);
  }

  skillsOf(actor: Member): Promise<SkillSummary[]> {
    return allPages((paging) => this.bus.call(listSkills, { ...paging, workspace_id: actor.workspace_id }, actor));
  }

  async membersOf({ workspace_id }: Member): Promise<WorkspaceFacts['people']> {
    return (await this.bus.ask(describeWorkspace, { workspace_id, user_id: null, user_ids: null, agent_ids: [] }))
      .people;
  }

  /** No agent could be made from a draft that names a deleted skill, or a member who has left. */
  async withoutWhatIsGone(draft: DraftFields, actor: Member): Promise<DraftFields> {
    const [skill_ids, member_ids] = await Promise.all([
      stillThere(draft.skill_ids, () => this.skillsOf(actor)),
      stillThere(draft.member_ids, () => this.membersOf(actor)),
    ]);
    return { ...draft, skill_ids, member_ids };
  }

  /** Fails unless the Builder can run there for this person now. */
  async usableRuntime(runtime_id: string, actor: Member): Promise<Runtime & { models: Model[] }> {
    const runtime = await this.bus.ask(findRuntime, {
      workspace_id: actor.workspace_id,
      runtime_id,
      awaits_return: true,
    });
    if (!runtime) throw runtimeNotFound();
    assertMayUse(runtime, actor);
    if (runtime.runtime_mode === 'cloud')
      throw new RetinueError('runtime_is_cloud', 'The Agent Builder does not run on a cloud runtime. Choose another.');
    if (runtime.status !== 'online') throw runtimeOffline(runtime);
    return runtime;
  }

  /** Archives a draft from which an agent was created. Someone else's draft is left alone. */
  close({ workspace_id, user_id, draft_id }: QueryInput<typeof closeDraft>): Promise<void> {
    return this.store.transaction(async (transaction) => {
      const chat = { id: draft_id, workspace_id, user_id };
      const { affected } = await transaction.manager.update(
        ChatRow,
        { ...chat, agent_id: IsNull(), archived: false },
        { archived: true, updated_at: () => 'now()' },
      );
      if (affected) emitChatChanged(transaction, { ...chat, agent_id: null });
    });
  }
}
