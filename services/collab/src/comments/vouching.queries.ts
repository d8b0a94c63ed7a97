import { MAX_WAITING_COMMENTS, type Page } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import { readFittingPage } from '../pages.queries.js';
import type { CommentRow } from './comment.entity.js';

/**
 * Has a person vouch for all of an issue's comments, or for one. It locks the issue and ticks its clock, so that the next
 * turn takes them as new. With `content`, a comment that has been edited since it was read is passed over.
 */
export async function acceptComments(
  sql: Sql,
  issueId: string,
  personId: string,
  only?: { id: string; content?: string },
): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `WITH issue AS (UPDATE issues SET clock = clock + 1 WHERE id = $1 RETURNING clock)
     UPDATE comments SET vouched_by = vouched_by || jsonb_build_object($2::text, clock), accepted_clock = clock FROM issue
     WHERE issue_id = $1 AND NOT deleted AND NOT vouched_by ? $2
       AND ($3::uuid IS NULL OR id = $3) AND ($4::text IS NULL OR content = $4) RETURNING id`,
    [issueId, personId, only?.id, only?.content],
  );
  return rows.map(({ id }) => id);
}

export interface LimitedAgent {
  agent_id: string;
  runner_ids: string[];
  /** The person who asks is one of the runners. */
  may_run: boolean;
}

export type WaitingComment = Pick<CommentRow, 'id' | 'author_id' | 'content'> & { agent_ids: string[] };

/** Reads the comments that any of these agents is not given. Those that the person can accept come first, and then the newest. */
export function waitingComments(sql: Sql, issueId: string, agents: LimitedAgent[]): Promise<Page<WaitingComment>> {
  const order = 'can_accept DESC, position DESC';
  return readFittingPage<WaitingComment>(sql, {
    rows: `SELECT id, position, author_id, content, agent_ids, can_accept FROM comments, LATERAL (
             SELECT array_agg(agent_id) AS agent_ids, bool_or(may_run) AS can_accept
             FROM jsonb_to_recordset($2) AS agent (agent_id uuid, runner_ids text[], may_run boolean)
             WHERE agent_id <> author_id AND NOT vouched_by ?| runner_ids
           ) lacking
           WHERE issue_id = $1 AND NOT deleted AND agent_ids IS NOT NULL ORDER BY ${order} LIMIT $3`,
    parameters: [issueId, JSON.stringify(agents), MAX_WAITING_COMMENTS + 1],
    order,
    textColumn: 'content',
    limit: MAX_WAITING_COMMENTS,
    cursorAfter: ({ id }) => id,
  });
}
