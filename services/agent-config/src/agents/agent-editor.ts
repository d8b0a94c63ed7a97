import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import {
  agentNotFound,
  causedBy,
  changeGrant,
  manages,
  replaceAgentServers,
  RetinueError,
  type Member,
  type UpdateAgent,
} from '@retinue/contracts';
import { readMcpServers } from '@retinue/formats';
import { Store, type Transaction } from '@retinue/store';
import { AgentViews } from './agent-views.js';
import { AgentRow } from './agents.entity.js';
import { addRevision, explainNameClash } from './revisions.js';
import { assertMayPlaceOn, loadRuntime } from './runtime-choice.js';
import { assertSuitsTool, changedSettings, nameKey, requestedAccess, withChanges } from './settings.js';

export interface Edit {
  columns: Partial<AgentRow>;
  /** The names of what changed, here or in another service. None means no new revision. */
  changed: string[];
}

@Injectable()
export class AgentEditor {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly views: AgentViews,
  ) {}

  async update(input: UpdateAgent, actor: Member): Promise<void> {
    const { agent_id, mcp_config, base_revision } = input;
    const { agent: seen, grant } = await this.views.find(agent_id, actor);
    if (!manages(actor, grant.owner_id))
      throw new RetinueError('forbidden', "Only an agent's owner and admins can change it.");
    const servers =
      mcp_config === undefined || mcp_config === null ? mcp_config : readMcpServers(mcp_config, 'mcp_config');
    const access = requestedAccess(input);
    const runtime = await loadRuntime(this.bus, actor, input.runtime_id ?? seen.runtime_id);

    await this.edit(agent_id, actor, async (agent, transaction) => {
      const settings = withChanges(agent, input);
      if ((base_revision ?? agent.revision) !== agent.revision || settings.runtime_id !== runtime.id) {
        throw new RetinueError(
          'revision_stale',
          `The agent has changed meanwhile: it is at revision ${agent.revision}.`,
        );
      }
      const changed: string[] = changedSettings(agent, settings);
      if (changed.includes('runtime_id')) assertMayPlaceOn(runtime, actor);
      assertSuitsTool(runtime.tool, settings);

      // The name is taken first and the other services are told last, so a refusal here leaves them untouched.
      const name_key = nameKey(settings.name);
      if (name_key !== agent.name_key) {
        await transaction.manager
          .update(AgentRow, { id: agent_id }, { name_key })
          .catch(explainNameClash(settings.name));
      }
      if (access && (await this.bus.ask(changeGrant, { actor, agent_id, access })).changed) changed.push('access');
      if (servers !== undefined) {
        await this.bus.ask(replaceAgentServers, { workspace_id: actor.workspace_id, agent_id, servers, actor });
        changed.push('mcp_config');
      }
      return { columns: settings, changed };
    });
  }

  /** Every saved change goes through here: it locks the agent, and makes the next revision. */
  edit(
    id: string,
    actor: Member,
    decide: (agent: AgentRow, transaction: Transaction) => Edit | Promise<Edit>,
  ): Promise<void> {
    return this.store.transaction(async (transaction) => {
      const where = { id, workspace_id: actor.workspace_id };
      const agent = await transaction.manager.findOne(AgentRow, { where, lock: { mode: 'pessimistic_write' } });
      if (!agent) throw agentNotFound();
      const { columns, changed } = await decide(agent, transaction);
      if (changed.length === 0) return;

      const revision = agent.revision + 1;
      await transaction.manager.update(AgentRow, where, { ...columns, revision, updated_at: () => 'now()' });
      await addRevision(transaction, Object.assign(agent, columns, { revision }), changed, actor);
      transaction.emit('agent.updated', causedBy(actor), { agent_id: id, revision, fields: changed });
    });
  }
}
