import type { Client } from '@retinue/client';
import type { AgentSkill } from '@retinue/contracts';
import type { Command } from 'commander';
import { printList, withOutput, type Columns, type OutputOptions } from '../output.js';
import { onAgent, skillId, skillIds } from '../references.js';
import type { Session } from '../session.js';

type Change = (api: Client, agent_id: string) => Promise<AgentSkill[]>;

const COLUMNS: Columns<AgentSkill> = {
  ID: ({ id }, shorten) => shorten(id),
  NAME: ({ name }) => name,
  ENABLED: ({ enabled }) => enabled,
  DESCRIPTION: ({ description }) => description,
};

export function agentSkillCommands(agent: Command, session: Session): void {
  const skills = agent.command('skills').description("an agent's skills");
  const show = async (ref: string, options: OutputOptions, change: Change): Promise<void> => {
    const { api, agent_id } = await onAgent(session, ref);
    printList(await change(api, agent_id), options, COLUMNS);
  };
  const takingIds = (name: string): Command =>
    withOutput(skills.command(`${name} <agent>`), 'json').requiredOption(
      '--skill-ids <skills>',
      'ids or names, comma-separated',
    );

  withOutput(skills.command('list <agent>'), 'table')
    .description("list an agent's skills")
    .action((ref: string, options: OutputOptions) =>
      show(ref, options, async (api, agent_id) => (await api.getAgent({ agent_id })).skills),
    );

  takingIds('set')
    .description('replace an agent\'s skills; "" clears them')
    .action((ref: string, options: OutputOptions & { skillIds: string }) =>
      show(
        ref,
        options,
        async (api, agent_id) =>
          (await api.updateAgent({ agent_id, skill_ids: await skillIds(api, options.skillIds) })).skills,
      ),
    );

  takingIds('add')
    .description('add skills to an agent')
    .action((ref: string, options: OutputOptions & { skillIds: string }) =>
      show(
        ref,
        options,
        async (api, agent_id) =>
          (await api.addAgentSkills({ agent_id, skill_ids: await skillIds(api, options.skillIds) })).items,
      ),
    );

  for (const [name, description] of Object.entries({
    enable: 'switch a skill on',
    disable: 'switch a skill off, and keep it',
    remove: 'take a skill from an agent',
  })) {
    withOutput(skills.command(`${name} <agent> <skill>`), 'json')
      .description(description)
      .action((ref: string, skill: string, options: OutputOptions) =>
        show(ref, options, async (api, agent_id) => {
          const binding = { agent_id, skill_id: await skillId(api, skill) };
          return (
            await (name === 'remove'
              ? api.removeAgentSkill(binding)
              : api.switchAgentSkill({ ...binding, enabled: name === 'enable' }))
          ).items;
        }),
      );
  }
}
