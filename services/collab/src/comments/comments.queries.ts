import { DEFAULT_PAGE_SIZE, type AuthorType, type ListComments, type Page } from '@retinue/contracts';
import { StartsAs, type Sql } from '@retinue/store';
import { readFittingPage } from '../pages.queries.js';
import { CommentRow } from './comment.entity.js';

export interface NewComment {
  id: string;
  issue_id: string;
  author: { type: AuthorType; id: string | null };
  /** This person vouches for the comment: its author, or the originator of the run that it comes from or is about. */
  voucher_id: string;
  content: string;
  mentioned_names?: string[];
  parent?: Pick<CommentRow, 'id' | 'thread_id'>;
  task_id?: string;
}

/** Locks the issue, ticks its clock and adds the comment. It returns nothing if the comment exists or the issue is gone. */
export async function insertComment(sql: Sql, comment: NewComment): Promise<CommentRow | undefined> {
  const { id, issue_id, author, content, parent, task_id, voucher_id, mentioned_names = [] } = comment;
  const [row] = await sql.query<CommentRow>(
    `WITH issue AS (
       UPDATE issues SET clock = clock + 1, updated_at = now() WHERE id = $2
       RETURNING workspace_id, clock, clock_timestamp() AS at
     )
     INSERT INTO comments (id, issue_id, workspace_id, position, parent_id, thread_id, author_type, author_id, content,
       task_id, created_at, updated_at, vouched_by, mentioned_names)
     SELECT $1, $2, workspace_id, clock, $3, $4, $5, $6, $7, $8, at, at, jsonb_build_object($9::text, clock), $10
     FROM issue ON CONFLICT (id) DO NOTHING RETURNING *`,
    [
      id,
      issue_id,
      parent?.id,
      parent?.thread_id ?? id,
      author.type,
      author.id,
      content,
      task_id,
      voucher_id,
      mentioned_names,
    ],
  );
  return row;
}

/** A deleted comment is shown while it has replies. `OFFSET 0` keeps Postgres from reading all replies in advance. */
const shownComments = (sql: Sql) =>
  sql.manager.createQueryBuilder(CommentRow, 'c').where(
    `(NOT c.deleted OR EXISTS (
       SELECT FROM comments reply
       WHERE reply.thread_id = c.thread_id AND NOT reply.deleted AND c.id IN (reply.parent_id, reply.thread_id) OFFSET 0
     ))`,
  );

/** Finds a comment, unless it is deleted and has no replies. */
export const findShownComment = (sql: Sql, workspace_id: string, id: string): Promise<CommentRow | null> =>
  shownComments(sql).andWhere({ id, workspace_id }).getOne();

/** Finds at most two, which is enough to tell that a start is ambiguous. */
export async function idsStartingAs(sql: Sql, workspace_id: string, start: string): Promise<string[]> {
  const found = shownComments(sql)
    .select('c.id', 'id')
    .andWhere({ id: StartsAs(start), workspace_id })
    .limit(2);
  return (await found.getRawMany<{ id: string }>()).map(({ id }) => id);
}

/** A run reads its own agent's comments, and those for which one of these runners vouches. */
export interface ReadLimit {
  agent_id: string;
  runners: string[];
}

const WITHIN_LIMIT = '(author_id = :agent_id OR vouched_by ?| CAST(:runners AS text[]))';

/** Reads a page of an issue's comments. TypeORM writes the conditions, and the statement is then prepared. */
export function pageOfComments(
  sql: Sql,
  issueId: string,
  input: ListComments,
  only?: ReadLimit,
): Promise<Page<CommentRow>> {
  const { since, thread, recent, roots_only, newest_first, cursor, limit = DEFAULT_PAGE_SIZE } = input;
  const comments = shownComments(sql).select('*').andWhere('issue_id = :issueId', { issueId });
  if (only) comments.andWhere(WITHIN_LIMIT, only);
  if (since) comments.andWhere('created_at > :since', { since: new Date(since) });
  if (thread) comments.andWhere('thread_id = (SELECT thread_id FROM comments WHERE id = :thread)', { thread });
  if (recent !== undefined)
    comments.andWhere(
      `thread_id IN (
         SELECT thread_id FROM comments WHERE issue_id = :issueId AND NOT deleted AND ${only ? WITHIN_LIMIT : 'true'}
         GROUP BY thread_id ORDER BY max(position) DESC LIMIT :recent
       )`,
      { recent },
    );
  if (roots_only) comments.andWhere('parent_id IS NULL');
  if (cursor !== undefined)
    comments.andWhere(`position ${newest_first ? '<' : '>'} CAST(:cursor AS bigint)`, { cursor });

  const [matching, parameters] = comments.getQueryAndParameters();
  const order = newest_first ? 'position DESC' : 'position';
  return readFittingPage<CommentRow>(sql, {
    rows: `${matching} ORDER BY ${order} LIMIT $${parameters.length + 1}`,
    parameters: [...(parameters as unknown[]), limit + 1],
    order,
    textColumn: 'content',
    limit,
    cursorAfter: ({ position }) => position,
  });
}

export type ParentComment = Pick<CommentRow, 'id' | 'thread_id' | 'author_type' | 'author_id' | 'vouched_by'> & {
  thread_agent_id: string | null;
};

/**
 * Finds the comment that a reply answers, with the agent of its thread. That agent is the one that wrote in the thread
 * last or, before any has, the last one besides the assignee that the thread called on.
 */
export async function findParent(sql: Sql, issueId: string, id: string, assigneeId: string | null) {
  const [parent] = await sql.query<ParentComment>(
    `SELECT id, thread_id, author_type, author_id, vouched_by, coalesce(
       (SELECT author_id FROM comments WHERE thread_id = c.thread_id AND author_type = 'agent'
        ORDER BY position DESC LIMIT 1),
       (SELECT agent_id FROM comments JOIN triggers ON source_id = id
        WHERE thread_id = c.thread_id AND agent_id IS DISTINCT FROM $3 ORDER BY position DESC, agent_id LIMIT 1)
     ) AS thread_agent_id FROM comments c WHERE issue_id = $1 AND id = $2`,
    [issueId, id, assigneeId],
  );
  return parent;
}

/** Finds the comment that a turn's run replies under. Each comment that a run writes on its issue asks this. */
export async function findReplyTarget(sql: Sql, turnId: string | null) {
  const [parent] = await sql.query<ParentComment>(
    `SELECT c.id, c.thread_id, c.author_type, c.author_id, c.vouched_by, NULL AS thread_agent_id
     FROM turns t JOIN comments c ON c.id = t.reply_to WHERE t.id = $1`,
    [turnId],
  );
  return parent;
}
