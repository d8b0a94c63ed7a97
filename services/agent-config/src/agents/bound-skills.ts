import { RetinueError, type AgentSkill } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import { namedSkills, type NamedSkill } from '../skills/skills.queries.js';
import type { AgentRow, SkillBinding } from './agent.entity.js';

async function skillsById(sql: Sql, workspaceId: string, ids: string[]): Promise<Map<string, NamedSkill>> {
  if (ids.length === 0) return new Map();
  const skills = await namedSkills(sql, workspaceId, ids);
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
