import { BaseRevision, CurrentRevision, IdempotencyKey, InWorkspace, listOf, PagedInWorkspace, pageOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { bool, Field, id, idStart, int, list, message, Nullable, oneOf, Optional, text, time } from '../schema/index.js';
import { revisionOperations } from '../text-revisions.js';
import { IssueKey, IssueRef, MAX_PROSE, TriggerOutcome } from './issues.js';

const { call } = operationsOf('collab', 'Comments');

export const AUTHOR_TYPES = ['member', 'agent', 'system'] as const;
export type AuthorType = (typeof AUTHOR_TYPES)[number];

export class IssueComment {
  @Field(id()) id!: string;
  @Field(id()) workspace_id!: string;
  @Field(id()) issue_id!: string;
  @Nullable(id(), 'The comment that it replies to.') parent_id!: string | null;
  @Field(id(), 'The first comment of its thread, which may be this one.') thread_id!: string;
  @Field(oneOf(AUTHOR_TYPES)) author_type!: AuthorType;
  @Nullable(id(), 'Null for a notice from Retinue.') author_id!: string | null;
  @Field(text()) author_name!: string;
  @Field(text(), 'Empty if the author has none.') author_avatar_url!: string;
  @Field(text(), 'Markdown.') content!: string;
  @Field(list(text()), 'The names that were typed after an `@`, and counted as mentions.') mentioned_names!: string[];
  @Nullable(id(), 'The run on this issue that it comes from, or is about.') task_id!: string | null;
  @Field(bool(), 'A deleted comment stays, empty, while it has replies.') deleted!: boolean;
  @Field(bool(), 'Its author may.') can_edit!: boolean;
  @Field(bool(), 'Its author and admins may.') can_delete!: boolean;
  @CurrentRevision() revision!: number;
  @Field(time()) created_at!: string;
  @Field(time()) updated_at!: string;
}

export class PostedComment extends IssueComment {
  @Field(list(message(TriggerOutcome)), 'One for each agent or squad that it called on.') trigger_outcomes!: TriggerOutcome[];
}

export class PreviewComment extends IssueRef {
  @Field(text({ max: MAX_PROSE }), 'Markdown. A mention is `[@Name](mention://agent/<id>)`, or `member` or `squad`.')
  content!: string;
  @Optional(id(), 'The comment to reply to. A run replies to the one that started it by default.') parent_id?: string;
}

export class AddComment extends PreviewComment {
  @IdempotencyKey() idempotency_key?: string;
}

export const addComment = call('addComment', {
  summary: 'Comment on an issue, and start the agents that the comment calls on. It is posted even if they cannot run',
  route: 'POST /workspaces/{workspace_id}/issues/{issue_id}/comments',
  who: 'member',
  runToken: true,
  creates: true,
  input: AddComment,
  output: PostedComment,
  errors: ['issue_not_found', 'comment_not_found'],
});

export const previewComment = call('previewComment', {
  summary: 'Find out whom a comment would call on, without posting it. Those who would run show as `queued`',
  route: 'POST /workspaces/{workspace_id}/issues/{issue_id}/comment-preview',
  who: 'member',
  changesNothing: true,
  input: PreviewComment,
  output: listOf(TriggerOutcome),
  errors: ['issue_not_found', 'comment_not_found'],
});

export class ListComments extends PagedInWorkspace {
  @IssueKey() issue_id!: string;
  @Optional(time(), 'Only those written after this time.') since?: string;
  @Optional(id(), 'Only the thread that this comment is in.') thread?: string;
  @Optional(int({ min: 1, max: 500 }), 'Only this many threads: those written in last.') recent?: number;
  @Optional(bool(), 'Leave out replies.') roots_only?: boolean;
  @Optional(bool()) newest_first?: boolean;
}

export const listComments = call('listComments', {
  summary: "List an issue's comments, oldest first",
  route: 'GET /workspaces/{workspace_id}/issues/{issue_id}/comments',
  who: 'member',
  runToken: true,
  input: ListComments,
  output: pageOf(IssueComment),
  errors: ['issue_not_found'],
});

export class CommentRef extends InWorkspace {
  @Field(id()) comment_id!: string;
}

export class GetComment extends InWorkspace {
  @Field(idStart(), "The comment's id, or the start of it.") comment_id!: string;
}

export const getComment = call('getComment', {
  summary: 'Get a comment',
  route: 'GET /workspaces/{workspace_id}/comments/{comment_id}',
  who: 'member',
  runToken: true,
  input: GetComment,
  output: IssueComment,
  errors: ['comment_not_found'],
});

export class UpdateComment extends CommentRef {
  @Field(text({ min: 1, max: MAX_PROSE })) content!: string;
  @BaseRevision() base_revision?: number;
}

export const updateComment = call('updateComment', {
  summary: 'Change a comment of yours. This starts nobody',
  route: 'PATCH /workspaces/{workspace_id}/comments/{comment_id}',
  who: 'member',
  input: UpdateComment,
  output: IssueComment,
  errors: ['comment_not_found', 'revision_stale'],
});

export const deleteComment = call('deleteComment', {
  summary: 'Delete a comment of yours. Admins delete any. Its replies stay',
  route: 'DELETE /workspaces/{workspace_id}/comments/{comment_id}',
  who: 'member',
  runToken: true,
  input: CommentRef,
  output: IssueComment,
  errors: ['comment_not_found'],
});

export const { list: listCommentRevisions, diff: diffCommentRevisions, rollBack: rollBackComment } = revisionOperations(call, {
  noun: 'Comment',
  texts: 'a comment of yours',
  path: '/workspaces/{workspace_id}/comments/{comment_id}',
  key: ['comment_id', Field(id())],
  who: 'member',
  output: IssueComment,
  errors: ['comment_not_found'],
});
