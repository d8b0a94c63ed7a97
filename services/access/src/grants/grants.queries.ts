/** These reads are on the path of most requests. Where one narrows grants to a person's, `mayRun` still has the last word. */
import {
  checkRun,
  describeWorkspace,
  isAdmin,
  type AgentAccess,
  type AgentGrant,
  type Member,
  type QueryInput,
  type RunCheck,
  type WorkspaceFacts,
} from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import { GrantRow } from './grant.entity.js';

type ReadGrant = GrantRow & Pick<AgentGrant, 'is_orphaned'>;

export const grantsOfAgents = (sql: Sql, agentIds: string[]): Promise<ReadGrant[]> =>
  sql.query(
    `SELECT *, (SELECT true FROM members WHERE workspace_id = g.workspace_id AND user_id = owner_id) IS NULL AS is_orphaned
     FROM grants g WHERE agent_id = ANY($1)`,
    [agentIds],
  );

/** Returns the next grants that the member sees, in the order in which their agents were created. */
export const pageOfGrants = (sql: Sql, member: Member, after: string, limit?: number): Promise<ReadGrant[]> =>
  sql.query(
    `SELECT *, (SELECT true FROM members WHERE workspace_id = $1 AND user_id = owner_id) IS NULL AS is_orphaned
     FROM grants
     WHERE workspace_id = $1 AND ($3 OR owner_id = $2 OR everyone OR $2 = ANY(member_ids)) AND position > $4
     ORDER BY position LIMIT $5`,
    [member.workspace_id, member.user_id, isAdmin(member), after, limit],
  );

interface RunFacts extends Omit<RunCheck, 'owner_id' | 'runner_ids' | 'allowed_ids'> {
  grant: (AgentAccess & { owner_id: string }) | null;
  /** Of the people asked about, these are still members. */
  member_ids: string[];
}

/** Reads all that decides whether a run may start, as it was at one moment. */
export async function factsForRun(
  sql: Sql,
  { workspace_id, agent_id, user_ids, machine_id }: QueryInput<typeof checkRun>,
): Promise<RunFacts | undefined> {
  const [facts] = await sql.query<RunFacts>(
    `SELECT context AS workspace_context, network AS workspace_network,
       (SELECT to_json(g) FROM grants g WHERE workspace_id = $1 AND agent_id = $2) AS "grant",
       array(SELECT user_id FROM members WHERE workspace_id = $1 AND user_id = ANY($3)) AS member_ids,
       EXISTS (SELECT FROM enrolments WHERE workspace_id = $1 AND machine_id = $4) AS machine_enrolled
     FROM workspaces WHERE id = $1`,
    [workspace_id, agent_id, user_ids, machine_id],
  );
  return facts;
}

interface StoredFacts extends Omit<WorkspaceFacts, 'grants'> {
  /** This says whether the person for whom grants are judged is a member. */
  is_member: boolean;
  grants: Omit<GrantRow, 'workspace_id' | 'position'>[];
}

/** Reads a workspace with the named people and grants. Null in place of ids means all members, or all of the person's grants. */
export async function factsOfWorkspace(
  sql: Sql,
  { workspace_id, user_id, user_ids, agent_ids }: QueryInput<typeof describeWorkspace>,
): Promise<StoredFacts> {
  const [facts] = await sql.query<StoredFacts>(
    `SELECT issue_prefix, max_chain_links, max_chain_runs, network,
       EXISTS (SELECT FROM members WHERE workspace_id = $1 AND user_id = $2) AS is_member,
       (SELECT coalesce(json_agg(person), '[]') FROM (
          SELECT id, name, EXISTS (SELECT FROM members WHERE workspace_id = $1 AND user_id = u.id) AS is_member FROM users u
          WHERE id = ANY(coalesce($3, array(SELECT user_id FROM members WHERE workspace_id = $1))) ORDER BY position
        ) person) AS people,
       (SELECT coalesce(json_agg(found), '[]') FROM (
          SELECT agent_id, owner_id, everyone, member_ids
          FROM unnest(coalesce($4, array(
            SELECT agent_id FROM grants WHERE workspace_id = $1 AND (owner_id = $2 OR everyone OR $2 = ANY(member_ids))
          ))) AS agent_id
          JOIN grants USING (agent_id) WHERE workspace_id = $1
        ) found) AS grants
     FROM workspaces WHERE id = $1`,
    [workspace_id, user_id, user_ids, agent_ids],
  );
  return facts!;
}

/** Takes a person out of every grant in the workspace, so that joining again brings none of them back. */
export async function eraseFromGrants(sql: Sql, workspaceId: string, userId: string): Promise<void> {
  await sql.query(
    'UPDATE grants SET member_ids = array_remove(member_ids, $2) WHERE workspace_id = $1 AND $2 = ANY(member_ids)',
    [workspaceId, userId],
  );
}
