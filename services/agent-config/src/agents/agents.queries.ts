import { ListAgents, nameKey, SkillHash, type AgentPlacement } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import { AgentRow } from './agent.entity.js';

/** Every request about an agent reads it with this. */
export const agentsWithIds = (sql: Sql, ids: string[]): Promise<AgentRow[]> =>
  sql.query('SELECT * FROM agents WHERE id = ANY($1)', [ids]);

/** Returns the first `limit` of these agents that match a list's filters, in the order of their ids. */
export const firstMatching = (
  sql: Sql,
  ids: string[],
  { include_archived = false, search = '' }: Pick<ListAgents, 'include_archived' | 'search'>,
  limit: number,
): Promise<AgentRow[]> =>
  sql.query(
    `SELECT a.* FROM unnest($1::uuid[]) WITH ORDINALITY AS listed (id, index) JOIN agents a USING (id)
     WHERE ($2 OR a.archived_at IS NULL) AND (strpos(name_key, $4) > 0 OR strpos(lower(description), lower($5)) > 0)
     ORDER BY index LIMIT $3`,
    [ids, include_archived, limit, nameKey(search), search],
  );

export type DescribedAgent = AgentPlacement & Pick<AgentRow, 'name' | 'avatar_url'>;

/** Every new task and every page of issues needs this much of an agent, and not its instructions. */
export const describedAgents = (sql: Sql, ids: string[]): Promise<DescribedAgent[]> =>
  sql.query(
    `SELECT id AS agent_id, workspace_id, runtime_id, fallback_runtimes, budget, network, max_concurrent_tasks, revision,
       archived_at IS NOT NULL AS archived, name, avatar_url
     FROM agents WHERE id = ANY($1)`,
    [ids],
  );

/** Every pick-up reads its agent, with the name and hash of each enabled skill as they were at the same moment. */
export const agentsWithSkillHashes = (sql: Sql, ids: string[]): Promise<(AgentRow & { skill_hashes: SkillHash[] })[]> =>
  sql.query(
    `SELECT a.*, (
       SELECT coalesce(json_agg(json_build_object('name', s.name, 'hash', s.hash) ORDER BY s.position), '[]')
       FROM jsonb_to_recordset(a.skills) AS bound (id uuid, enabled boolean) JOIN skills s USING (id) WHERE bound.enabled
     ) AS skill_hashes
     FROM agents a WHERE id = ANY($1)`,
    [ids],
  );

interface RuntimeUse {
  runtime_id: string;
  /** These agents have the runtime as their first or as a fallback. */
  agent_ids: string[];
  /** This many of them have it as their first, and are not archived. */
  active: number;
}

/** Returns a row for each of these runtimes that any agent names. */
export const usesOfRuntimes = (sql: Sql, runtimeIds: string[]): Promise<RuntimeUse[]> =>
  sql.query(
    `SELECT runtime_id, array_agg(id) AS agent_ids, count(*) FILTER (WHERE is_active)::integer AS active FROM (
       SELECT id, runtime_id, archived_at IS NULL AS is_active FROM agents WHERE runtime_id = ANY($1)
       UNION ALL
       SELECT id, fallback.runtime_id, false FROM agents, jsonb_to_recordset(fallback_runtimes) AS fallback (runtime_id uuid)
       WHERE fallback_runtimes <> '[]' AND fallback.runtime_id = ANY($1)
     ) uses GROUP BY runtime_id`,
    [runtimeIds],
  );

/** Locks an agent, and says by Postgres's clock whether its lease is still running. */
export async function lockAgent(
  sql: Sql,
  workspaceId: string,
  id: string,
): Promise<(AgentRow & { is_leased: boolean }) | undefined> {
  const [agent] = await sql.query<AgentRow & { is_leased: boolean }>(
    `SELECT *, (lease_expires_at > now()) IS TRUE AS is_leased FROM agents WHERE id = $1 AND workspace_id = $2 FOR UPDATE`,
    [id, workspaceId],
  );
  return agent;
}
