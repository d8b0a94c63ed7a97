import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import {
  assertMayUse,
  findRuntime,
  RetinueError,
  runtimeNotFound,
  runtimeOffline,
  type closeDraft,
  type Member,
  type Model,
  type QueryInput,
  type Runtime,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { ChatAnswers } from '../chats/chat-answers.js';
import { chatChanged, type ChatRow } from '../chats/chat-rows.js';
import { Feed } from '../live/feed.js';
import { draftNotFound, DRAFTS, type DraftRow } from './draft-rows.js';

export const replyPending = () =>
  new RetinueError('reply_pending', 'The Builder is still writing. Wait for its reply, or stop it.');

@Injectable()
export class Drafts {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly feed: Feed,
    private readonly answers: ChatAnswers,
  ) {}

  async find(id: string, { workspace_id, user_id }: Member): Promise<DraftRow> {
    const [draft] = await this.store.query<DraftRow>(`${DRAFTS} WHERE id = $1 AND workspace_id = $2 AND user_id = $3`, [
      id,
      workspace_id,
      user_id,
    ]);
    if (!draft) throw draftNotFound();
    return draft;
  }

  /** Finds the draft, and first merges in a reply that has just ended. */
  async findCurrent(id: string, actor: Member): Promise<DraftRow> {
    const draft = await this.find(id, actor);
    if (!draft.pending_task_id) return draft;
    await this.answers.catchUp(draft);
    return this.find(id, actor);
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

  /** Someone else's draft is left alone. */
  close({ workspace_id, user_id, draft_id }: QueryInput<typeof closeDraft>): Promise<void> {
    return this.feed.write({ workspace_id }, async (writing) => {
      const [chat] = await writing.query<ChatRow>(
        `UPDATE chats SET archived = true, updated_at = now()
         WHERE id = $1 AND workspace_id = $2 AND user_id = $3 AND agent_id IS NULL AND NOT archived RETURNING *`,
        [draft_id, workspace_id, user_id],
      );
      if (chat) writing.note(chatChanged(chat));
    });
  }
}
