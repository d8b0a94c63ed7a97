import type { Sql } from '@retinue/store';
import { Any } from 'typeorm';

/** The fragments here take these parameters, and speak of a row named `issue`. */
export interface RunLimit {
  run_issue_id: string | null;
  run_agent_id: string;
  runners: string[];
}

const earlierParentsOf = (id: string): string =>
  `SELECT value FROM superseded_issue_fields WHERE subject_id = ${id} AND field = 'parent_issue_id'`;

/**
 * A run's work is its own issue, that one's sub-issues and parent, and any issue that is assigned to its agent. Any member can
 * cut those links, so earlier parents count too, and so does every issue on which the agent has had a turn.
 */
const IS_WORK_OF_RUN = `(
  :run_issue_id IN (issue.id, issue.parent_issue_id)
  OR issue.id = (SELECT parent_issue_id FROM issues WHERE id = :run_issue_id)
  OR to_jsonb(issue.id) IN (${earlierParentsOf(':run_issue_id')})
  OR to_jsonb(CAST(:run_issue_id AS uuid)) IN (${earlierParentsOf('issue.id')})
  OR :run_agent_id IN (issue.assignee_id, (SELECT leader_id FROM squads WHERE id = issue.assignee_id))
  OR EXISTS (SELECT FROM turns WHERE issue_id = issue.id AND agent_id = :run_agent_id)
)`;

/** Gives a text as `Vouching.givenOf` does, for a statement that searches or sorts before it reads a page. */
export const textGivenToRun = (field: 'title' | 'description'): string => `
  CASE WHEN (issue.vouched_by -> '${field}' ?| :runners) IS NOT TRUE AND ${IS_WORK_OF_RUN}
  THEN coalesce((
    SELECT value #>> '{}' FROM superseded_issue_fields
    WHERE subject_id = issue.id AND field = '${field}' AND CAST(person_id AS text) = ANY(:runners)
    ORDER BY superseded_at DESC LIMIT 1
  ), '')
  ELSE issue.${field} END`;

/** Picks out the issues that are a run's work. */
export async function issuesOfRun({ manager }: Sql, limit: RunLimit, issueIds: string[]): Promise<string[]> {
  const rows = await manager
    .createQueryBuilder('issues', 'issue')
    .select('issue.id', 'id')
    .where({ id: Any(issueIds) })
    .andWhere(IS_WORK_OF_RUN, limit)
    .getRawMany<{ id: string }>();
  return rows.map(({ id }) => id);
}
