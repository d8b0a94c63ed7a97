import type { RunActor } from '@retinue/contracts';
import type { Sql } from '@retinue/store';

/**
 * Picks out the issues that are a run's work: its own, that one's sub-issues and parent, and any that are assigned to its
 * agent. An earlier parent counts too, since the run may still be shown that link.
 */
export async function issuesOfRun(sql: Sql, { issue_id, agent_id }: RunActor, issueIds: string[]): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `SELECT id FROM issues i WHERE id = ANY($1) AND (
       $2 IN (id, parent_issue_id)
       OR id = (SELECT parent_issue_id FROM issues WHERE id = $2)
       OR to_jsonb(id) IN (SELECT value FROM superseded_issue_fields WHERE subject_id = $2 AND field = 'parent_issue_id')
       OR $3 IN (assignee_id, (SELECT leader_id FROM squads WHERE id = i.assignee_id))
     )`,
    [issueIds, issue_id, agent_id],
  );
  return rows.map(({ id }) => id);
}
