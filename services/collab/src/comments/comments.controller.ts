import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  causedBy,
  deleteComment,
  diffCommentRevisions,
  getComment,
  listCommentRevisions,
  RetinueError,
  rollBackComment,
  updateComment,
  type CommentRef,
  type GetComment,
  type InputOf,
  type IssueComment,
  type Member,
  type UpdateComment,
} from '@retinue/contracts';
import { Store, type Transaction } from '@retinue/store';
import type { Caller } from '../directory.js';
import { assertNotBlank } from '../text.js';
import { commentHistory } from './comment-history.js';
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
  async get({ comment_id }: GetComment, caller: Caller) {
    return this.views.get(await this.views.wholeId(comment_id, caller), caller);
  }

  @Handles(updateComment)
  async update({ comment_id, content, base_revision }: UpdateComment, actor: Member) {
    assertNotBlank(content);
    return this.rewrite(await this.findOwn(comment_id, actor), actor, async (transaction, locked) => {
      const edit = { author_id: actor.user_id, base_revision };
      const revision = await commentHistory.revise(transaction, locked, { ...locked, content }, edit);
      // Whoever accepted the earlier text has not accepted this.
      return {
        content,
        revision,
        ...(content !== locked.content && { vouched_by: { [actor.user_id]: locked.position } }),
      };
    });
  }

  @Handles(deleteComment)
  async delete({ comment_id }: CommentRef, caller: Caller) {
    const comment = await this.views.get(comment_id, caller);
    if (!comment.deleted && !comment.can_delete)
      throw new RetinueError('forbidden', "Only a comment's author and admins can delete it.");
    const deleted = await this.rewrite(comment, caller, async (transaction) => {
      await commentHistory.erase(transaction, comment_id);
      return { content: '', mentioned_names: [], deleted: true };
    });
    return { ...deleted, can_edit: false, can_delete: false };
  }

  @Handles(listCommentRevisions)
  async listRevisions(input: InputOf<typeof listCommentRevisions>, actor: Member) {
    return commentHistory.list(this.store, await this.findOwn(input.comment_id, actor), input);
  }

  @Handles(diffCommentRevisions)
  async diff(input: InputOf<typeof diffCommentRevisions>, actor: Member) {
    return commentHistory.diff(this.store, await this.findOwn(input.comment_id, actor), input);
  }

  @Handles(rollBackComment)
  async rollBack({ revision, ...input }: InputOf<typeof rollBackComment>, actor: Member) {
    const texts = await commentHistory.textsAt(this.store, await this.findOwn(input.comment_id, actor), revision);
    return this.update({ ...input, ...texts }, actor);
  }

  /** Earlier text is the author's alone, since it may hold what they have thought better of sharing. */
  private async findOwn(id: string, actor: Member): Promise<IssueComment> {
    const comment = await this.views.get(id, actor);
    if (comment.deleted) throw commentNotFound();
    if (!comment.can_edit)
      throw new RetinueError('forbidden', "Only a comment's author can change it, or see its earlier text.");
    return comment;
  }

  /** `decide` runs with the comment locked. */
  private rewrite(
    comment: IssueComment,
    caller: Caller,
    decide: (transaction: Transaction, locked: CommentRow) => Promise<Partial<CommentRow>>,
  ): Promise<IssueComment> {
    const { id, issue_id } = comment;
    return this.store.transaction(async (transaction) => {
      const { manager } = transaction;
      const where = { id, deleted: false };
      const locked = await manager.findOne(CommentRow, { where, lock: { mode: 'for_no_key_update' } });
      if (!locked) throw commentNotFound();
      const change = await decide(transaction, locked);
      await manager.update(CommentRow, { id }, { ...change, updated_at: () => 'clock_timestamp()' });
      const event = change.deleted ? 'comment.deleted' : 'comment.updated';
      transaction.emit(event, causedBy(caller), { comment_id: id, issue_id });
      return { ...comment, ...(await manager.findOneByOrFail(CommentRow, { id })) };
    });
  }
}
