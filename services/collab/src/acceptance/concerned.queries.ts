import type { Sql } from '@retinue/store';

export interface Concerned {
  /** This is an agent, or a person who is an assignee. */
  agent_id: string;
  /** The agent leads this squad on the issue itself. */
  squad_id: string | null;
}

/**
 * Finds the agents that read an issue as their work: those assigned to, or called on in, the issue, its present or earlier
 * parents, or its sub-issues.
 */
export const concernedWith = (sql: Sql, issueId: string, parentId: string | null): Promise<Concerned[]> =>
  sql.query(
    `WITH family AS (
       SELECT id, assignee_id FROM issues WHERE id IN ($1, $2) OR parent_issue_id = $1 OR id = ANY(ARRAY(
         SELECT (value #>> '{}')::uuid FROM superseded_issue_fields WHERE subject_id = $1 AND field = 'parent_issue_id'
       ))
     )
     SELECT coalesce(s.leader_id, assignee_id) AS agent_id, CASE WHEN f.id = $1 THEN s.id END AS squad_id
     FROM family f LEFT JOIN squads s ON s.id = assignee_id WHERE assignee_id IS NOT NULL
     UNION SELECT agent_id, CASE WHEN f.id = $1 THEN squad_id END FROM family f JOIN turns ON issue_id = f.id`,
    [issueId, parentId],
  );
