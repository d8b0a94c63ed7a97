import { Controller } from '@nestjs/common';
import { Answers, Handles } from '@retinue/bus';
import {
  closeDraft,
  createDraft,
  DEFAULT_PAGE_SIZE,
  deleteDraft,
  getDraft,
  listDrafts,
  MAX_DRAFT_BYTES,
  RetinueError,
  updateDraft,
  type CreateDraft,
  type DraftEdits,
  type DraftFields,
  type DraftRef,
  type Member,
  type PagedInWorkspace,
  type QueryInput,
  type UpdateDraft,
} from '@retinue/contracts';
import { claimId, Store } from '@retinue/store';
import { chatArchived, chatChanged } from '../chats/chat-rows.js';
import { Feed } from '../live/feed.js';
import { fitting, toFittingPage, type Sized } from '../pages.js';
import { Removals } from '../turns/removals.js';
import { DRAFTS, readDraft, type DraftRow } from './draft-rows.js';
import { Drafts, replyPending } from './drafts.js';
import { changedFields, EMPTY_DRAFT, fits } from './merge.js';

const TOOL_DEFAULTS = { model: '', thinking_level: '', service_tier: '' };

/** Plain data, whatever classes the request was parsed into. */
function withEdits(draft: DraftFields, edits: DraftEdits = {}): DraftFields {
  const edited = { ...draft, ...structuredClone(edits) };
  if (!fits(edited)) throw RetinueError.invalid('draft', `must be at most ${MAX_DRAFT_BYTES / 1024} KiB as JSON`);
  return edited;
}

@Controller()
export class DraftsController {
  constructor(
    private readonly store: Store,
    private readonly feed: Feed,
    private readonly drafts: Drafts,
    private readonly removals: Removals,
  ) {}

  @Handles(createDraft)
  async create(input: CreateDraft, actor: Member) {
    const { workspace_id, user_id } = actor;
    const draft = withEdits(EMPTY_DRAFT, input.draft);
    const runtime = await this.drafts.usableRuntime(input.runtime_id, actor);
    const { id } = await claimId(this.store, createDraft, input, actor);
    await this.feed.write(actor, async (writing) => {
      await writing.query(
        `WITH chat AS (
           INSERT INTO chats (id, workspace_id, user_id, title) SELECT $1, $2, $3, ''
           WHERE NOT EXISTS (SELECT FROM removals WHERE id = $1) ON CONFLICT (id) DO NOTHING RETURNING id
         ) INSERT INTO drafts (id, runtime_id, provider, draft) SELECT id, $4, $5, $6 FROM chat`,
        [id, workspace_id, user_id, runtime.id, runtime.provider, draft],
      );
      writing.note(chatChanged({ id, agent_id: null, user_id }));
    });
    return this.drafts.find(id, actor);
  }

  @Handles(listDrafts)
  async list({ workspace_id, cursor, limit = DEFAULT_PAGE_SIZE }: PagedInWorkspace, actor: Member) {
    const mine = `${DRAFTS} WHERE workspace_id = $1 AND user_id = $2 AND NOT archived AND ($3::bigint IS NULL OR activity < $3)
      ORDER BY activity DESC LIMIT $4`;
    const rows = await this.store.query<DraftRow & Sized & { position: string }>(
      fitting(mine, 'draft::text', 'position DESC'),
      [workspace_id, actor.user_id, cursor, limit + 1],
    );
    return toFittingPage(rows, limit, ({ position }) => position);
  }

  @Handles(getDraft)
  get({ draft_id }: DraftRef, actor: Member) {
    return this.drafts.findCurrent(draft_id, actor);
  }

  @Handles(updateDraft)
  async update({ draft_id, draft: edits, runtime_id }: UpdateDraft, actor: Member) {
    const found = await this.drafts.findCurrent(draft_id, actor);
    const runtime =
      runtime_id && runtime_id !== found.runtime_id ? await this.drafts.usableRuntime(runtime_id, actor) : undefined;
    return this.feed.write(actor, async (writing) => {
      await writing.query('UPDATE chats SET updated_at = now() WHERE id = $1', [draft_id]);
      const before = await readDraft(writing, draft_id);
      if (before.archived) throw chatArchived();
      if (runtime && before.pending_task_id) throw replyPending();
      const { id, provider } = runtime ?? { id: before.runtime_id, provider: before.provider };
      const draft = withEdits({ ...before.draft, ...(provider !== before.provider && TOOL_DEFAULTS) }, edits);
      const edited = [...new Set([...before.edited, ...changedFields(before.draft, draft)])];
      await writing.query(
        `UPDATE drafts SET draft = $2, edited = $3, runtime_id = $4, provider = $5, placement = placement + (runtime_id <> $4)::integer,
           choices = CASE WHEN runtime_id = $4 THEN choices END WHERE id = $1`,
        [draft_id, draft, edited, id, provider],
      );
      writing.note(chatChanged(before));
      return { ...before, draft, runtime_id: id };
    });
  }

  @Handles(deleteDraft)
  async delete({ draft_id }: DraftRef, actor: Member) {
    const draft = await this.drafts.find(draft_id, actor);
    await this.removals.remove({ kind: 'chat', id: draft_id }, actor, (writing) => writing.note(chatChanged(draft)));
    return draft;
  }

  @Answers(closeDraft)
  async close(input: QueryInput<typeof closeDraft>) {
    await this.drafts.close(input);
    return null;
  }
}
