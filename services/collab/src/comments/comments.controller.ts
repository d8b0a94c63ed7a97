import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  addComment,
  causedBy,
  deleteComment,
  getComment,
  listComments,
  previewComment,
  RetinueError,
  updateComment,
  type AddComment,
  type CommentRef,
  type IssueComment,
  type ListComments,
  type Member,
  type PreviewComment,
  type UpdateComment,
} from '@retinue/contracts';
import { claimId, Store } from '@retinue/store';
import type { Caller } from '../directory.js';
import { IssueViews } from '../issues/issue-views.js';
import { outcomeOf } from '../issues/triggers.js';
import { Feed } from '../live/feed.js';
import { assertNotBlank } from '../text.js';
import { commentNotFound, type CommentRow } from './comment-rows.js';
import { CommentViews } from './comment-views.js';
import { Poster } from './poster.js';

@Controller()
export class CommentsController {
  constructor(
    private readonly store: Store,
    private readonly feed: Feed,
    private readonly issues: IssueViews,
    private readonly views: CommentViews,
    private readonly poster: Poster,
  ) {}

  @Handles(addComment)
  async add(input: AddComment, caller: Caller) {
    assertNotBlank(input.content);
    const issue = await this.issues.find(input.issue_id, caller);
    const { id } = await claimId(this.store, addComment, input, caller);
    return this.poster.post(caller, issue, id, input);
  }

  @Handles(previewComment)
  async preview(input: PreviewComment, actor: Member) {
    const { plan } = await this.poster.prepare(actor, await this.issues.find(input.issue_id, actor), input);
    return { items: plan.calls.map((call) => outcomeOf(call, call.refusal ?? 'queued')) };
  }

  @Handles(listComments)
  async list(input: ListComments, caller: Caller) {
    return this.views.list((await this.issues.find(input.issue_id, caller)).id, input, caller);
  }

  @Handles(getComment)
  get({ comment_id }: CommentRef, caller: Caller) {
    return this.views.get(comment_id, caller);
  }

  @Handles(updateComment)
  async update({ comment_id, content }: UpdateComment, actor: Member) {
    assertNotBlank(content);
    const comment = await this.views.get(comment_id, actor);
    if (!comment.deleted && !comment.can_edit)
      throw new RetinueError('forbidden', "Only a comment's author can change it.");
    return this.rewrite(comment, actor, content);
  }

  @Handles(deleteComment)
  async delete({ comment_id }: CommentRef, caller: Caller) {
    const comment = await this.views.get(comment_id, caller);
    if (!comment.deleted && !comment.can_delete)
      throw new RetinueError('forbidden', "Only a comment's author and admins can delete it.");
    return { ...(await this.rewrite(comment, caller, null)), can_edit: false, can_delete: false };
  }

  /** With no content, the comment is deleted. */
  private rewrite(comment: IssueComment, caller: Caller, content: string | null): Promise<IssueComment> {
    const { id, issue_id } = comment;
    return this.feed.write(caller, async (writing) => {
      const [row] = await writing.query<CommentRow>(
        `UPDATE comments SET content = coalesce($2, ''), deleted = $2 IS NULL, updated_at = clock_timestamp()
         WHERE id = $1 AND NOT deleted RETURNING *`,
        [id, content],
      );
      if (!row) throw commentNotFound();
      writing.emit(row.deleted ? 'comment.deleted' : 'comment.updated', causedBy(caller), { comment_id: id, issue_id });
      writing.note({ type: 'comment', id, issue_id });
      return { ...comment, ...row };
    });
  }
}
