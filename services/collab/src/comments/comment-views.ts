import { Injectable } from '@nestjs/common';
import { DEFAULT_PAGE_SIZE, isAdmin, type IssueComment, type ListComments, type Page } from '@retinue/contracts';
import { conditionsOf, Store } from '@retinue/store';
import { authorOf, Directory, type Caller, type Participants } from '../directory.js';
import { fitting, toFittingPage, type Sized } from '../pages.js';
import { commentNotFound, type CommentRow } from './comment-rows.js';

const IS_SHOWN = `(NOT c.deleted OR EXISTS (
  SELECT FROM comments reply WHERE reply.thread_id = c.thread_id AND NOT reply.deleted AND c.id IN (reply.parent_id, reply.thread_id) OFFSET 0))`;

export function commentView(comment: CommentRow, participants: Participants, caller: Caller): IssueComment {
  const { author_id, deleted } = comment;
  const isOwn = author_id === authorOf(caller).id;
  return {
    ...comment,
    author_name: participants.nameOf(author_id),
    author_avatar_url: participants.avatarOf(author_id),
    can_edit: !deleted && isOwn && caller.kind === 'member',
    can_delete: !deleted && (isOwn || isAdmin(caller)),
  };
}

@Injectable()
export class CommentViews {
  constructor(
    private readonly store: Store,
    private readonly directory: Directory,
  ) {}

  async get(id: string, caller: Caller): Promise<IssueComment> {
    const rows = await this.store.query<CommentRow>(
      `SELECT * FROM comments c WHERE id = $1 AND workspace_id = $2 AND ${IS_SHOWN}`,
      [id, caller.workspace_id],
    );
    if (rows.length === 0) throw commentNotFound();
    return (await this.describe(rows, caller))[0]!;
  }

  async list(issueId: string, input: ListComments, caller: Caller): Promise<Page<IssueComment>> {
    const { since, thread, recent, roots_only, newest_first, cursor, limit = DEFAULT_PAGE_SIZE } = input;
    const parameters: unknown[] = [issueId, limit + 1];
    const conditions = conditionsOf(
      {
        'created_at > ?': since && new Date(since),
        'thread_id = (SELECT thread_id FROM comments WHERE id = ?)': thread,
        [`thread_id IN (SELECT thread_id FROM comments WHERE issue_id = $1 AND NOT deleted GROUP BY 1 ORDER BY max(position) DESC LIMIT ?)`]:
          recent,
        '(parent_id IS NULL) = ?': roots_only || undefined,
        [`position ${newest_first ? '<' : '>'} ?::bigint`]: cursor,
      },
      parameters,
    );
    const order = newest_first ? 'position DESC' : 'position';
    const rows = await this.store.query<CommentRow & Sized>(
      fitting(
        `SELECT * FROM comments c WHERE issue_id = $1 AND ${IS_SHOWN} ${conditions} ORDER BY ${order} LIMIT $2`,
        'content',
        order,
      ),
      parameters,
    );
    const page = toFittingPage(rows, limit, ({ position }) => position);
    return { ...page, items: await this.describe(page.items, caller) };
  }

  private async describe(comments: CommentRow[], caller: Caller): Promise<IssueComment[]> {
    const participants = await this.directory.lookUp(
      caller,
      comments.map(({ author_id }) => author_id),
    );
    return comments.map((comment) => commentView(comment, participants, caller));
  }
}
