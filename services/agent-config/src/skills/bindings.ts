import { RetinueError, type AgentSkill } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import type { AgentRow, SkillBinding } from '../agents/agents.entity.js';

export const skillNotFound = (): RetinueError =>
  new RetinueError('skill_not_found', 'This workspace has no such skill.');

/** SQL: the name and hash of each enabled skill of the agent `a`. */
export const ENABLED_SKILL_HASHES = `(
  SELECT coalesce(json_agg(json_build_object('name', s.name, 'hash', s.hash) ORDER BY s.position), '[]')
  FROM jsonb_to_recordset(a.skills) AS bound (id uuid, enabled boolean) JOIN skills s USING (id) WHERE bound.enabled)`;

type Named = Omit<AgentSkill, 'enabled'>;

async function skillsById(sql: Sql, workspaceId: string, ids: string[]): Promise<Map<string, Named>> {
  if (ids.length === 0) return new Map();
  const skills = await sql.query<Named>(
    'SELECT id, name, description FROM skills WHERE workspace_id = $1 AND id = ANY($2)',
    [workspaceId, ids],
  );
  return new Map(skills.map((skill) => [skill.id, skill]));
}

export async function assertSkillsExist(sql: Sql, workspaceId: string, ids: string[] = []): Promise<void> {
  const skills = await skillsById(sql, workspaceId, ids);
  const unknown = ids.find((id) => !skills.has(id));
  if (unknown) throw RetinueError.invalid('skill_ids', `names ${unknown}, which is not a skill of this workspace`);
}

/** Returns each agent's skills that still exist. */
export async function boundSkills(
  sql: Sql,
  agents: Pick<AgentRow, 'workspace_id' | 'skills'>[],
): Promise<AgentSkill[][]> {
  const ids = new Set(agents.flatMap(({ skills }) => skills.map(({ id }) => id)));
  const skills = await skillsById(sql, agents[0]?.workspace_id ?? '', [...ids]);
  const describe = ({ id, enabled }: SkillBinding): AgentSkill[] =>
    skills.has(id) ? [{ ...skills.get(id)!, enabled }] : [];
  return agents.map((agent) => agent.skills.flatMap(describe));
}
