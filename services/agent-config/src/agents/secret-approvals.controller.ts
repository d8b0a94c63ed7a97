import { Controller } from '@nestjs/common';
import { Bus, Handles } from '@retinue/bus';
import {
  approveSecrets,
  causedBy,
  isApprovedFor,
  listWaitingSecrets,
  manages,
  ownersOf,
  ownServerAuthors,
  RetinueError,
  serversSetByOthers,
  visibleGrants,
  type ApproveSecrets,
  type ListWaitingSecrets,
  type Member,
  type WaitingSecrets,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { IsNull, Not } from 'typeorm';
import { AgentEditor } from './agent-editor.js';
import { AgentViews } from './agent-views.js';
import { AgentRow } from './agent.entity.js';
import { runtimesOfAgents } from './secret-approvals.js';

@Controller()
export class SecretApprovalsController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly editor: AgentEditor,
    private readonly views: AgentViews,
  ) {}

  @Handles(listWaitingSecrets)
  async list({ workspace_id, agent_id: id }: ListWaitingSecrets, actor: Member) {
    const agents = await this.store.manager.find(AgentRow, {
      where: { workspace_id, secrets_approved_for: Not(IsNull()), archived_at: IsNull(), ...(id && { id }) },
      order: { name_key: 'ASC' },
    });
    if (agents.length === 0) return { items: [] };
    const agent_ids = agents.map((agent) => agent.id);
    const [grants, servers, runtimesOf] = await Promise.all([
      this.bus.ask(visibleGrants, { actor, agent_ids }),
      this.bus.ask(ownServerAuthors, { agent_ids }),
      runtimesOfAgents(this.bus, workspace_id, agents),
    ]);
    const owners = new Map(grants.map(({ agent_id, owner_id }) => [agent_id, owner_id]));
    const items = agents.flatMap((agent): WaitingSecrets[] => {
      const ownerId = owners.get(agent.id);
      if (!ownerId || !manages(actor, ownerId)) return [];
      const runtimes = runtimesOf(agent).filter(({ owner_id }) => !isApprovedFor(agent, owner_id));
      const mcp_servers = serversSetByOthers(servers[agent.id] ?? [], ownerId);
      if (runtimes.length === 0 || agent.custom_env_key_count + mcp_servers.length === 0) return [];
      return [
        {
          agent_id: agent.id,
          agent_name: agent.name,
          variable_count: agent.custom_env_key_count,
          mcp_servers,
          runtime_names: runtimes.map(({ name, custom_name }) => custom_name ?? name),
          machine_owner_ids: ownersOf(runtimes),
        },
      ];
    });
    return { items };
  }

  @Handles(approveSecrets)
  async approve({ workspace_id, agent_id, machine_owner_ids: shown }: ApproveSecrets, actor: Member) {
    const { agent: seen } = await this.views.find(agent_id, actor);
    const runtimesOf = await runtimesOfAgents(this.bus, workspace_id, [seen]);
    const machine_owner_ids = ownersOf(runtimesOf(seen)).filter((id) => !isApprovedFor(seen, id));
    const isUnseen = shown?.length && machine_owner_ids.some((id) => !shown.includes(id));
    await this.editor.edit(agent_id, actor, (agent, transaction) => {
      // A repeat, as after a double click, finds nothing left to approve.
      if (agent.secrets_approved_for === null) return { columns: {}, changed: [] };
      if (isUnseen || agent.revision !== seen.revision)
        throw new RetinueError('revision_stale', 'The agent has moved or changed meanwhile. Look again.');
      transaction.emit('agent.secrets_approved', causedBy(actor), { agent_id, machine_owner_ids });
      return { columns: { secrets_approved_for: null }, changed: ['secret_approval'] };
    });
    return { agent_id, machine_owner_ids };
  }
}
