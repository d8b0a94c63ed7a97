import { Controller } from '@nestjs/common';
import { Bus, Handles } from '@retinue/bus';
import {
  getEffectiveServers,
  hasCode,
  inheritedServers,
  serversSetByOthers,
  type AgentRef,
  type Member,
  type Runtime,
} from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { Store } from '@retinue/store';
import { AgentGate, takesManagedMcp } from '../agents/agent-gate.js';
import { assignedServers, authoredServers, summarise } from '../agents/agent-servers.js';
import { serverAuthors } from '../agents/server-authors.js';
import { AgentIntegrations } from '../integrations/agent-integrations.js';
import { markOverrides } from './precedence.js';

/** Shows an agent's servers taken together, as a person sees them. */
@Controller()
export class EffectiveController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly keyring: Keyring,
    private readonly gate: AgentGate,
    private readonly integrations: AgentIntegrations,
  ) {}

  @Handles(getEffectiveServers)
  async effective({ agent_id }: AgentRef, actor: Member) {
    const { runtime, inherits, isApproved, owner_id } = await this.gate.reach(agent_id, actor);
    if (!takesManagedMcp(runtime)) return { supported: false, items: [] };
    const [own, integrations, assigned, { servers, runtime_problem }] = await Promise.all([
      authoredServers(this.store, this.keyring, agent_id),
      this.integrations.of(agent_id),
      assignedServers(this.store, agent_id, runtime ? [runtime.owner_id] : []),
      this.inherited(runtime),
    ]);
    const waiting = isApproved ? [] : serversSetByOthers(serverAuthors(own), owner_id);
    return {
      supported: true,
      runtime_problem,
      items: markOverrides({
        agent: summarise(own.servers).map((server) => ({ ...server, enabled: !waiting.includes(server.name) })),
        integration: integrations.map((row) => ({ ...row, enabled: row.enabled && row.status === 'connected' })),
        workspace: assigned.map((server) => ({ ...server, enabled: server.enabled && !server.waits_for_approval })),
        runtime: servers.map((server) => ({ ...server, enabled: server.enabled && inherits })),
      }),
    };
  }

  private async inherited(runtime: Runtime | null) {
    if (!runtime) return { servers: [], runtime_problem: 'The agent has no runtime.' };
    try {
      return {
        servers: await this.bus.ask(inheritedServers, { workspace_id: runtime.workspace_id, runtime_id: runtime.id }),
      };
    } catch (error) {
      if (!hasCode(error, 'runtime_offline', 'runtime_failed')) throw error;
      return { servers: [], runtime_problem: error.message };
    }
  }
}
