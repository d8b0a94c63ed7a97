import { RetinueError, type AuthorType, type IssueComment } from '@retinue/contracts';
import type { Writing } from '../live/feed.js';

export type CommentRow = Omit<IssueComment, 'author_name' | 'author_avatar_url' | 'can_edit' | 'can_delete'> & {
  position: number;
};

export interface NewComment {
  id: string;
  author: { type: AuthorType; id: string | null };
  content: string;
  parent?: { id: string; thread_id: string };
  task_id?: string;
}

export const commentNotFound = () => new RetinueError('comment_not_found', 'There is no such comment here.');

/** Takes the issue's lock. Returns nothing if the comment is there already, or the issue is gone. */
export async function insertComment(
  writing: Writing,
  issue: { id: string; workspace_id: string },
  comment: NewComment,
): Promise<CommentRow | undefined> {
  const { id, author, content, parent, task_id } = comment;
  const [row] = await writing.query<CommentRow>(
    `WITH issue AS (
       UPDATE issues SET clock = clock + 1, updated_at = now() WHERE id = $2 RETURNING workspace_id, clock, clock_timestamp() AS at
     )
     INSERT INTO comments (id, issue_id, workspace_id, position, parent_id, thread_id, author_type, author_id, content, task_id, created_at, updated_at)
     SELECT $1, $2, workspace_id, clock, $3, $4, $5, $6, $7, $8, at, at FROM issue ON CONFLICT (id) DO NOTHING RETURNING *`,
    [id, issue.id, parent?.id, parent?.thread_id ?? id, author.type, author.id, content, task_id],
  );
  if (row && author.type === 'system')
    writing.emit('comment.notice_posted', { workspace_id: issue.workspace_id }, { comment_id: id, issue_id: issue.id });
  return row;
}
