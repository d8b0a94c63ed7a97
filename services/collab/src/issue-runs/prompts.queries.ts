/** These two statements are on the path of every pick-up of an issue's task. */
import type { Runners } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import type { IssueRow } from '../issues/issue.entity.js';
import type { PromptComment } from '../prompts/issue-prompt.js';

/** Of the comments that are new to the agent and not addressed to it, only the latest are quoted. */
const MAX_CONTEXT_COMMENTS = 30;
const MAX_CONTEXT_BYTES = 60_000;

interface SealedTurn {
  id: string;
  issue_id: string;
  issue_key: string;
  agent_id: string;
  squad_id: string | null;
}

/**
 * Closes a turn to further comments, and settles which squad its agent leads: the one that was called on, or else the
 * issue's, or else the one that it led here before. It waits for the lock of a comment that is being merged in.
 */
export async function sealTurn(sql: Sql, id: string): Promise<SealedTurn | undefined> {
  const [turn] = await sql.query<SealedTurn>(
    `UPDATE turns t SET open = false, squad_id = (
       SELECT s.id FROM unnest(ARRAY[
         t.squad_id,
         (SELECT assignee_id FROM issues WHERE id = t.issue_id),
         (SELECT squad_id FROM turns WHERE conversation_id = t.conversation_id AND squad_id IS NOT NULL
            AND NOT EXISTS (SELECT FROM issues WHERE id = t.issue_id AND assignee_id = t.agent_id)
          ORDER BY position DESC LIMIT 1)
       ]) WITH ORDINALITY AS candidate (id, rank) JOIN squads s USING (id)
       WHERE s.leader_id = t.agent_id AND s.archived_at IS NULL ORDER BY rank LIMIT 1
     ) WHERE id = $1 RETURNING id, issue_id, issue_key, agent_id, squad_id`,
    [id],
  );
  return turn;
}

interface PromptMaterial extends IssueRow {
  repository_url: string | null;
  /** This is the name of the squad that the issue is assigned to. */
  squad_name: string | null;
  is_assignment: boolean;
  comments: PromptComment[];
  /** This counts the comments that are new to the agent and not addressed to it, whether or not they are quoted. */
  new_comments: number;
}

/**
 * Reads the issue with the comments that are new since the bookmark. It is one statement, so that the issue's clock and
 * its comments agree. An agent that has a bookmark has a session too, and so knows its own comments. With runners, a
 * comment becomes new when the first of them vouches for it, which may be long after it was written.
 */
export async function materialOfPrompt(sql: Sql, turn: SealedTurn, bookmark: number | null, runners: Runners) {
  const [material] = await sql.query<PromptMaterial>(
    `WITH asked AS (SELECT source_id, is_comment FROM triggers WHERE turn_id = $2),
     fresh AS NOT MATERIALIZED (
       SELECT * FROM comments WHERE issue_id = $1 AND (position > coalesce($3, 0) OR accepted_clock > $3) AND NOT deleted
         AND coalesce($3, 0) < CASE WHEN $5::text[] IS NULL OR author_id = $4 THEN position
           ELSE (SELECT min(value::integer) FROM jsonb_each_text(vouched_by) WHERE key = ANY($5)) END
         AND ($3 IS NULL OR author_id IS DISTINCT FROM $4) AND id NOT IN (SELECT source_id FROM asked)
     ), quoted AS (
       SELECT id, position, parent_id, author_type, author_id, content, created_at, true AS is_trigger
       FROM comments JOIN asked ON source_id = id WHERE NOT deleted
       UNION ALL SELECT id, position, parent_id, author_type, author_id, content, created_at, false FROM (
         SELECT *, sum(octet_length(content)) OVER (ORDER BY position DESC) AS bytes FROM fresh
         ORDER BY position DESC LIMIT ${MAX_CONTEXT_COMMENTS}
       ) latest WHERE bytes <= ${MAX_CONTEXT_BYTES}
     )
     SELECT i.*, r.url AS repository_url, s.name AS squad_name,
       EXISTS (SELECT FROM asked WHERE NOT is_comment) AS is_assignment,
       (SELECT coalesce(json_agg(quoted ORDER BY position), '[]') FROM quoted) AS comments,
       (SELECT count(*)::integer FROM fresh) AS new_comments
     FROM issues i LEFT JOIN repositories r ON r.id = i.repository_id LEFT JOIN squads s ON s.id = i.assignee_id
     WHERE i.id = $1`,
    [turn.issue_id, turn.id, bookmark, turn.agent_id, runners],
  );
  return material;
}
