import { BaseRevision, CurrentRevision, IdempotencyKey, InWorkspace, PagedInWorkspace, pageOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { bool, Field, id, int, list, message, Nullable, oneOf, Optional, text, time } from '../schema/index.js';
import { revisionOperations } from '../text-revisions.js';
import { ConversationStarter, skillIds } from './agent-shapes.js';
import { ANSWER_STATUSES, chatContent, ChatMessage, UnappliedChange, type AnswerStatus } from './chats.js';
import { taskChanged } from './tasks.js';

const { call, stream } = operationsOf('collab', 'Builder');

export const MAX_DRAFT_BYTES = 256 * 1024;

export const PERMISSION_SCOPES = ['private', 'workspace', 'members'] as const;
export type PermissionScope = (typeof PERMISSION_SCOPES)[number];

export class DraftFields {
  @Field(text()) name!: string;
  @Field(text()) description!: string;
  @Field(text()) instructions!: string;
  @Field(list(message(ConversationStarter))) conversation_starters!: ConversationStarter[];
  @Field(text()) model!: string;
  @Field(list(id())) skill_ids!: string[];
  @Field(oneOf(PERMISSION_SCOPES), 'Who may run the agent.') permission_scope!: PermissionScope;
  @Field(list(id()), 'They count only with the scope `members`.') member_ids!: string[];
  @Field(text(), 'Yours to set. A new model from the Builder clears it.') thinking_level!: string;
  @Field(text(), 'Yours to set. A new model from the Builder clears it.') service_tier!: string;
  @Field(text(), 'Yours to set.') avatar_url!: string;
}

export class DraftEdits {
  @Optional(text({ max: 100 })) name?: string;
  @Optional(text({ max: 255 })) description?: string;
  @Optional(text({ max: 100_000 })) instructions?: string;
  @Optional(list(message(ConversationStarter), { max: 3 })) conversation_starters?: ConversationStarter[];
  @Optional(text({ max: 200, trim: true })) model?: string;
  @Optional(skillIds()) skill_ids?: string[];
  @Optional(oneOf(PERMISSION_SCOPES)) permission_scope?: PermissionScope;
  @Optional(list(id(), { max: 1_000 })) member_ids?: string[];
  @Optional(text({ max: 50, trim: true })) thinking_level?: string;
  @Optional(text({ max: 50, trim: true })) service_tier?: string;
  @Optional(text({ max: 200 })) avatar_url?: string;
}

export class AgentDraft {
  @Field(id(), 'Also the id of its chat, for listing its messages and for stopping.') id!: string;
  @Field(id()) workspace_id!: string;
  @Field(id(), 'Where the Builder runs, and the agent will.') runtime_id!: string;
  @Field(text(), 'The start of your first message.') title!: string;
  @Field(message(DraftFields)) draft!: DraftFields;
  @Nullable(id(), "The task of the Builder's reply, while one is pending.") pending_task_id!: string | null;
  @Field(bool(), 'An agent was created from it.') archived!: boolean;
  @CurrentRevision() revision!: number;
  @Field(time()) created_at!: string;
  @Field(time()) updated_at!: string;
}

const RUNTIME_ERRORS = ['runtime_not_found', 'runtime_private', 'runtime_offline', 'runtime_is_cloud'] as const;

export class CreateDraft extends InWorkspace {
  @Field(id(), 'One that you may use, which is online and not a cloud runtime.') runtime_id!: string;
  @Optional(message(DraftEdits), 'What you have filled in so far.') draft?: DraftEdits;
  @IdempotencyKey() idempotency_key?: string;
}

export const createDraft = call('createDraft', {
  summary: 'Start a draft of an agent, to be written with the Agent Builder. Only you can read it',
  route: 'POST /workspaces/{workspace_id}/drafts',
  who: 'member',
  creates: true,
  input: CreateDraft,
  output: AgentDraft,
  errors: [...RUNTIME_ERRORS, 'draft_not_found'],
});

export const listDrafts = call('listDrafts', {
  summary: 'List your unfinished drafts, the one you wrote in last first',
  route: 'GET /workspaces/{workspace_id}/drafts',
  who: 'member',
  input: PagedInWorkspace,
  output: pageOf(AgentDraft),
});

export class DraftRef extends InWorkspace {
  @Field(id()) draft_id!: string;
}

export const getDraft = call('getDraft', {
  summary: 'Get a draft of yours. It leaves out skills that were deleted, and members who have left',
  route: 'GET /workspaces/{workspace_id}/drafts/{draft_id}',
  who: 'member',
  input: DraftRef,
  output: AgentDraft,
  errors: ['draft_not_found'],
});

export class UpdateDraft extends DraftRef {
  @Optional(message(DraftEdits), 'Only the fields that you changed. A pending reply leaves those as you have them.')
  draft?: DraftEdits;
  @Optional(id(), 'Moves the Builder, which keeps the history and the draft. Refused while a reply is pending.')
  runtime_id?: string;
  @BaseRevision() base_revision?: number;
}

export const updateDraft = call('updateDraft', {
  summary: 'Save your edits to a draft, or move it to another runtime',
  route: 'PATCH /workspaces/{workspace_id}/drafts/{draft_id}',
  who: 'member',
  input: UpdateDraft,
  output: AgentDraft,
  errors: ['draft_not_found', 'chat_archived', 'reply_pending', 'revision_stale', ...RUNTIME_ERRORS],
});

export const deleteDraft = call('deleteDraft', {
  summary: 'Discard a draft and its conversation',
  route: 'DELETE /workspaces/{workspace_id}/drafts/{draft_id}',
  who: 'member',
  input: DraftRef,
  output: AgentDraft,
  errors: ['draft_not_found'],
});

export class AskBuilder extends DraftRef {
  @Field(chatContent()) content!: string;
  @IdempotencyKey() idempotency_key?: string;
}

export const askBuilder = call('askBuilder', {
  summary: 'Send the Builder a message, with the draft as it now is',
  route: 'POST /workspaces/{workspace_id}/drafts/{draft_id}/messages',
  who: 'member',
  creates: true,
  input: AskBuilder,
  output: ChatMessage,
  errors: ['draft_not_found', 'chat_archived', 'reply_pending', 'already_created', ...RUNTIME_ERRORS],
});

export class WatchBuilder extends DraftRef {
  @Field(id(), "The `task_id` of your message.") task_id!: string;
  @Optional(int(), 'The length of the text you have, which is then not sent again.') since?: number;
}

export class BuilderReply {
  @Field(text(), 'All of the reply so far, without its draft block. It replaces the text before.') text!: string;
  @Field(oneOf(ANSWER_STATUSES), 'The stream ends after any but `pending`.') status!: AnswerStatus;
  @Optional(text()) error?: string | null;
  @Optional(message(AgentDraft), 'With the last item: the draft, with the reply merged in.') draft?: AgentDraft;
  @Optional(list(message(UnappliedChange)), 'With the last item: what the reply proposed, and the draft did not take.')
  unapplied?: UnappliedChange[] | null;
}

export const watchBuilder = stream('watchBuilder', {
  summary: "Follow the Builder's reply as it is written",
  route: 'GET /workspaces/{workspace_id}/drafts/{draft_id}/replies/{task_id}',
  who: 'member',
  input: WatchBuilder,
  output: BuilderReply,
  errors: ['draft_not_found', 'task_not_found'],
  follow: {
    wakesOn: (input) => taskChanged(String(input.task_id)),
    cursorField: 'since',
    cursorOf: (reply: BuilderReply) => reply.text.length,
  },
});

export const { list: listDraftRevisions, diff: diffDraftRevisions, rollBack: rollBackDraft } = revisionOperations(call, {
  noun: 'Draft',
  texts: 'the name, description, instructions and starters in a draft of yours',
  path: '/workspaces/{workspace_id}/drafts/{draft_id}',
  key: ['draft_id', Field(id())],
  who: 'member',
  output: AgentDraft,
  errors: ['draft_not_found', 'chat_archived'],
});
