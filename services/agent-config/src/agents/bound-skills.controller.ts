import { isDeepStrictEqual } from 'node:util';
import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  addAgentSkills,
  MAX_AGENT_SKILLS,
  removeAgentSkill,
  RetinueError,
  switchAgentSkill,
  type AgentSkillRef,
  type BindSkills,
  type Member,
  type SwitchAgentSkill,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { AgentEditor } from './agent-editor.js';
import { AgentViews } from './agent-views.js';
import type { SkillBinding } from './agent.entity.js';
import { assertSkillsExist, boundSkills } from './bound-skills.js';

function assertBound(bindings: SkillBinding[], skillId: string): void {
  if (!bindings.some(({ id }) => id === skillId))
    throw new RetinueError('skill_not_found', 'The agent does not have that skill.');
}

@Controller()
export class BoundSkillsController {
  constructor(
    private readonly store: Store,
    private readonly editor: AgentEditor,
    private readonly views: AgentViews,
  ) {}

  @Handles(addAgentSkills)
  async add({ workspace_id, agent_id, skill_ids }: BindSkills, actor: Member) {
    await assertSkillsExist(this.store, workspace_id, skill_ids);
    return this.rebind(agent_id, actor, (bindings) => {
      const added = [...new Set(skill_ids)].filter((id) => !bindings.some((bound) => bound.id === id));
      if (bindings.length + added.length > MAX_AGENT_SKILLS)
        throw RetinueError.invalid('skill_ids', `must leave the agent at most ${MAX_AGENT_SKILLS} skills`);
      return [...bindings, ...added.map((id) => ({ id, enabled: true }))];
    });
  }

  @Handles(switchAgentSkill)
  switch({ agent_id, skill_id, enabled }: SwitchAgentSkill, actor: Member) {
    return this.rebind(agent_id, actor, (bindings) => {
      assertBound(bindings, skill_id);
      return bindings.map((bound) => (bound.id === skill_id ? { ...bound, enabled } : bound));
    });
  }

  @Handles(removeAgentSkill)
  remove({ agent_id, skill_id }: AgentSkillRef, actor: Member) {
    return this.rebind(agent_id, actor, (bindings) => {
      assertBound(bindings, skill_id);
      return bindings.filter(({ id }) => id !== skill_id);
    });
  }

  private async rebind(agentId: string, actor: Member, change: (bindings: SkillBinding[]) => SkillBinding[]) {
    await this.views.findManaged(agentId, actor);
    const saved = await this.editor.edit(agentId, actor, async (agent, transaction) => {
      const [existing = []] = await boundSkills(transaction, [agent]);
      const before = existing.map(({ id, enabled }) => ({ id, enabled }));
      const skills = change(before);
      return { columns: { skills }, changed: isDeepStrictEqual(before, skills) ? [] : ['skills'] };
    });
    const [items = []] = await boundSkills(this.store, [saved]);
    return { items };
  }
}
