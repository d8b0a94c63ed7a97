import { Controller } from '@nestjs/common';
import { Answers, Bus, Handles } from '@retinue/bus';
import {
  getEffectiveServers,
  hasCode,
  inheritedServers,
  serversForRun,
  type AgentRef,
  type Member,
  type QueryInput,
  type Runtime,
} from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { Store } from '@retinue/store';
import { LIBRARY_CONFIG } from '../sealed.js';
import { AgentGate, takesManagedMcp } from './agent-gate.js';
import { assignedServers, ownServers, summarise } from './agent-servers.js';
import { markOverrides } from './precedence.js';

/** An agent's servers taken together: as a person sees them, and as a run gets them. */
@Controller()
export class EffectiveController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly keyring: Keyring,
    private readonly gate: AgentGate,
  ) {}

  @Handles(getEffectiveServers)
  async effective({ agent_id }: AgentRef, actor: Member) {
    const { runtime, inherits } = await this.gate.reach(agent_id, actor);
    if (!takesManagedMcp(runtime)) return { supported: false, items: [] };
    const [own, workspace, { servers, runtime_problem }] = await Promise.all([
      ownServers(this.store, this.keyring, agent_id),
      assignedServers(this.store, agent_id),
      this.inherited(runtime),
    ]);
    return {
      supported: true,
      runtime_problem,
      items: markOverrides({
        agent: summarise(own),
        workspace,
        runtime: servers.map((server) => ({ ...server, enabled: server.enabled && inherits })),
      }),
    };
  }

  @Answers(serversForRun)
  async forRun({ agent_id }: QueryInput<typeof serversForRun>) {
    const [own, assigned] = await Promise.all([
      ownServers(this.store, this.keyring, agent_id),
      this.store.query<{ id: string; name: string; sealed_config: string }>(
        `SELECT s.id, s.name, s.sealed_config FROM assignments a JOIN library_servers s ON s.id = a.server_id
         WHERE a.agent_id = $1 AND a.enabled ORDER BY s.name`,
        [agent_id],
      ),
    ]);
    if (assigned.length === 0) return own;
    const library = assigned.map(
      ({ id, name, sealed_config }) => [name, LIBRARY_CONFIG.open(this.keyring, id, sealed_config)] as const,
    );
    return { ...Object.fromEntries(library), ...own };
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
