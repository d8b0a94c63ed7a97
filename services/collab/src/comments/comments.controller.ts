import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  causedBy,
  deleteComment,
  getComment,
  RetinueError,
  updateComment,
  type CommentRef,
  type IssueComment,
  type Member,
  type UpdateComment,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import type { Caller } from '../directory.js';
import { assertNotBlank } from '../text.js';
import { commentNotFound, CommentViews } from './comment-views.js';
import { CommentRow } from './comment.entity.js';

/** Handles a comment that exists. `IssueCommentsController` adds and lists them. */
@Controller()
export class CommentsController {
  constructor(
    private readonly store: Store,
    private readonly views: CommentViews,
  ) {}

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
    return this.rewrite(comment, actor, { content, deleted: false });
  }

  @Handles(deleteComment)
  async delete({ comment_id }: CommentRef, caller: Caller) {
    const comment = await this.views.get(comment_id, caller);
    if (!comment.deleted && !comment.can_delete)
      throw new RetinueError('forbidden', "Only a comment's author and admins can delete it.");
    const deleted = await this.rewrite(comment, caller, { content: '', deleted: true });
    return { ...deleted, can_edit: false, can_delete: false };
  }

  private rewrite(
    comment: IssueComment,
    caller: Caller,
    change: Pick<CommentRow, 'content' | 'deleted'>,
  ): Promise<IssueComment> {
    const { id, issue_id } = comment;
    return this.store.transaction(async (transaction) => {
      const { manager } = transaction;
      const columns = { ...change, updated_at: () => 'clock_timestamp()' };
      const { affected } = await manager.update(CommentRow, { id, deleted: false }, columns);
      if (!affected) throw commentNotFound();
      const event = change.deleted ? 'comment.deleted' : 'comment.updated';
      transaction.emit(event, causedBy(caller), { comment_id: id, issue_id });
      return { ...comment, ...(await manager.findOneByOrFail(CommentRow, { id })) };
    });
  }
}
