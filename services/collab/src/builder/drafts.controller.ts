import { Controller } from '@nestjs/common';
import { Answers, Handles, OnEvent } from '@retinue/bus';
import {
  closeDraft,
  collabHandlers,
  createDraft,
  deleteDraft,
  diffDraftRevisions,
  getDraft,
  listDraftRevisions,
  listDrafts,
  MAX_DRAFT_BYTES,
  RetinueError,
  rollBackDraft,
  updateDraft,
  type CreateDraft,
  type DomainEvent,
  type DraftEdits,
  type DraftFields,
  type DraftRef,
  type InputOf,
  type Member,
  type PagedInWorkspace,
  type QueryInput,
  type UpdateDraft,
} from '@retinue/contracts';
import { claimId, Store } from '@retinue/store';
import { emitChatChanged } from '../chats/chat-changed.js';
import { chatArchived } from '../chats/chat-errors.js';
import { ChatRow } from '../chats/chat.entity.js';
import { Chats, openChat } from '../chats/chats.js';
import { draftHistory } from '../drafts/draft-history.js';
import { DraftRow } from '../drafts/draft.entity.js';
import { changedFields, EMPTY_DRAFT, fits } from '../drafts/merge.js';
import { Drafts, readDraft, replyPending } from './drafts.js';
import { pageOfDrafts } from './drafts.queries.js';

const TOOL_DEFAULTS = { model: '', thinking_level: '', service_tier: '' };

/** The result is plain data, whatever classes the request was parsed into. */
function withEdits(draft: DraftFields, edits: DraftEdits = {}): DraftFields {
  const edited = { ...draft, ...structuredClone(edits) };
  if (!fits(edited)) throw RetinueError.invalid('draft', `must be at most ${MAX_DRAFT_BYTES / 1024} KiB as JSON`);
  return edited;
}

@Controller()
export class DraftsController {
  constructor(
    private readonly store: Store,
    private readonly drafts: Drafts,
    private readonly chats: Chats,
  ) {}

  @Handles(createDraft)
  async create(input: CreateDraft, actor: Member) {
    const draft = withEdits(EMPTY_DRAFT, input.draft);
    const runtime = await this.drafts.usableRuntime(input.runtime_id, actor);
    const claim = claimId(input);
    const { id } = claim;
    await this.store.transaction(async (transaction) => {
      if (await openChat(transaction, actor, claim, { agent_id: null, title: '' }))
        await transaction.manager.insert(DraftRow, { id, runtime_id: runtime.id, provider: runtime.provider, draft });
    });
    return readDraft(this.store, id, actor);
  }

  @Handles(listDrafts)
  list(input: PagedInWorkspace, actor: Member) {
    return pageOfDrafts(this.store, actor.user_id, input);
  }

  @Handles(getDraft)
  async get({ draft_id }: DraftRef, actor: Member) {
    const found = await this.drafts.findCurrent(draft_id, actor);
    return { ...found, draft: await this.drafts.withoutWhatIsGone(found.draft, actor) };
  }

  @Handles(updateDraft)
  async update({ draft_id, draft: edits, runtime_id, base_revision }: UpdateDraft, actor: Member) {
    const found = await this.drafts.findCurrent(draft_id, actor);
    const runtime =
      runtime_id && runtime_id !== found.runtime_id ? await this.drafts.usableRuntime(runtime_id, actor) : undefined;
    return this.store.transaction(async (transaction) => {
      const { manager } = transaction;
      // This takes the chat's lock, which guards the draft too.
      await manager.update(ChatRow, { id: draft_id }, { updated_at: () => 'now()' });
      const before = await readDraft(transaction, draft_id, actor);
      if (before.archived) throw chatArchived();
      if (runtime && before.pending_task_id) throw replyPending();
      const { id, provider } = runtime ?? { id: before.runtime_id, provider: before.provider };
      const draft = withEdits({ ...before.draft, ...(provider !== before.provider && TOOL_DEFAULTS) }, edits);
      const edited = [...new Set([...before.edited, ...changedFields(before.draft, draft)])];
      const move = id !== before.runtime_id && { runtime_id: id, placement: before.placement + 1, choices: null };
      const edit = { author_id: actor.user_id, base_revision };
      const revision = await draftHistory.revise(transaction, before, { ...before, draft }, edit);
      await manager.update(DraftRow, { id: draft_id }, { draft, revision, edited, provider, ...move });
      emitChatChanged(transaction, before);
      return { ...before, draft, revision, runtime_id: id };
    });
  }

  @Handles(listDraftRevisions)
  async listRevisions(input: InputOf<typeof listDraftRevisions>, actor: Member) {
    return draftHistory.list(this.store, await this.drafts.findCurrent(input.draft_id, actor), input);
  }

  @Handles(diffDraftRevisions)
  async diff(input: InputOf<typeof diffDraftRevisions>, actor: Member) {
    return draftHistory.diff(this.store, await this.drafts.findCurrent(input.draft_id, actor), input);
  }

  @Handles(rollBackDraft)
  async rollBack({ revision, ...input }: InputOf<typeof rollBackDraft>, actor: Member) {
    const texts = await draftHistory.textsAt(
      this.store,
      await this.drafts.findCurrent(input.draft_id, actor),
      revision,
    );
    return this.update({ ...input, draft: texts }, actor);
  }

  @Handles(deleteDraft)
  async delete({ draft_id }: DraftRef, actor: Member) {
    const draft = await readDraft(this.store, draft_id, actor);
    await this.chats.delete(draft, actor);
    return draft;
  }

  @Answers(closeDraft)
  async close(input: QueryInput<typeof closeDraft>) {
    await this.drafts.close(input);
    return null;
  }

  /** This closes the draft of a new agent in case agent-config's own command was lost. */
  @OnEvent(collabHandlers.closeDraft)
  async closeDraft({ workspace_id, actor_id, details: { draft_id } }: DomainEvent<'agent.created'>) {
    if (draft_id) await this.drafts.close({ workspace_id, user_id: actor_id!, draft_id });
  }
}
