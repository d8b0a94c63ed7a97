import { Controller } from '@nestjs/common';
import { Bus, Handles } from '@retinue/bus';
import {
  assignServer,
  CreateAgent,
  importAgent,
  MAX_AGENT_SKILLS,
  MAX_ASSIGNMENTS,
  nameKey,
  parse,
  RetinueError,
  type AgentImport,
  type ImportAgent,
  type LeftOut,
  type Member,
} from '@retinue/contracts';
import { quoted, readForeignAgent, type ForeignAgent } from '@retinue/formats';
import { claimId, Store } from '@retinue/store';
import { AgentCreator } from '../agents/agent-creator.js';
import { AgentViews } from '../agents/agent-views.js';
import { AgentRow, type SkillBinding } from '../agents/agent.entity.js';
import { assertMayPlaceOn, loadRuntime, type Placement } from '../agents/runtime-choice.js';
import { agentNameTaken } from '../names.js';
import { SkillStore } from '../skills/skill-store.js';
import { carryOver } from './foreign-settings.js';
import { libraryOf } from './snapshot.js';
import { waitingServers } from './waiting-servers.js';

const missing = (field: string, message: string): LeftOut => ({ field, message, restriction: false });

function assertRestrictionsHold(leftOut: LeftOut[]): void {
  const errors = leftOut.filter(({ restriction }) => restriction).map(({ field, message }) => ({ field, message }));
  if (errors.length === 0) return;
  const lines = errors.map(({ field, message }) => `\n${field} ${message}.`).join('');
  throw new RetinueError(
    'restriction_not_held',
    `No agent was created, as it could do more than its file allows. To have it anyway, allow it to be unrestricted.${lines}`,
    errors,
  );
}

@Controller()
export class AgentImportController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly creator: AgentCreator,
    private readonly views: AgentViews,
    private readonly skillStore: SkillStore,
  ) {}

  @Handles(importAgent)
  async import(input: ImportAgent, actor: Member): Promise<AgentImport> {
    const { content, file_name = '', dry_run, allow_unrestricted, ...given } = input;
    const { workspace_id } = actor;
    const foreign = readForeignAgent(content, file_name);
    const runtime = await loadRuntime(this.bus, actor, given.runtime_id);
    assertMayPlaceOn(runtime, actor);

    const { settings, leftOut } = carryOver(foreign, runtime);
    const skills = await this.skillsFor(foreign, actor, leftOut);
    const { mcp_config, serverIds } = await this.serversFor(foreign, runtime, actor, leftOut);
    const request = parse(CreateAgent, {
      ...settings,
      ...given,
      name: given.name ?? foreign.name,
      instructions: foreign.instructions,
      mcp_config,
    });
    const left_out = [...foreign.leftOut, ...leftOut].toSorted((a, b) => Number(b.restriction) - Number(a.restriction));
    const report = { dialect: foreign.dialect, name: request.name, custom_args: request.custom_args ?? [], left_out };
    if (dry_run) {
      await this.creator.check(request, actor);
      if (await this.store.manager.existsBy(AgentRow, { workspace_id, name_key: nameKey(request.name) }))
        throw agentNameTaken(request.name);
      return report;
    }

    if (!allow_unrestricted) assertRestrictionsHold(left_out);
    const agent_id = await this.creator.create({ ...request, skills }, actor, claimId(input));
    for (const server_id of serverIds) await this.bus.call(assignServer, { workspace_id, agent_id, server_id }, actor);
    if (serverIds.length > 0)
      for (const waiting of await waitingServers(this.bus, agent_id, actor))
        left_out.push(missing('mcpServers', waiting));
    return { ...report, agent: await this.views.get(agent_id, actor) };
  }

  private async skillsFor(
    { skills }: ForeignAgent,
    { workspace_id }: Member,
    leftOut: LeftOut[],
  ): Promise<SkillBinding[]> {
    if (skills.length > MAX_AGENT_SKILLS)
      throw RetinueError.invalid('skills', `must have at most ${MAX_AGENT_SKILLS} items`);
    const bindings = new Map<string, SkillBinding>();
    for (const { name, enabled } of skills) {
      const skill = await this.skillStore.find(workspace_id, { name });
      if (skill) bindings.set(skill.id, { id: skill.id, enabled });
      else
        leftOut.push(
          missing('skills', `names ${quoted(name)}, which this workspace lacks. Import that skill, and add it`),
        );
    }
    return [...bindings.values()];
  }

  private async serversFor(
    { servers, serverNames }: ForeignAgent,
    { tool }: Placement,
    actor: Member,
    leftOut: LeftOut[],
  ) {
    if (serverNames.length > MAX_ASSIGNMENTS)
      throw RetinueError.invalid('mcpServers', `must name at most ${MAX_ASSIGNMENTS} servers`);
    const hasOwn = Object.keys(servers).length > 0;
    if (!hasOwn && serverNames.length === 0) return { serverIds: [] };
    if (!tool.managedMcp) {
      leftOut.push(missing('mcpServers', `is left out: ${tool.label} takes no MCP servers from Retinue`));
      return { serverIds: [] };
    }
    const library = await libraryOf(this.bus, actor);
    for (const name of serverNames)
      if (!library.has(name))
        leftOut.push(missing('mcpServers', `names ${quoted(name)}, which the workspace's library lacks`));
    return {
      mcp_config: hasOwn ? { mcpServers: servers } : undefined,
      serverIds: serverNames.flatMap((name) => library.get(name) ?? []),
    };
  }
}
