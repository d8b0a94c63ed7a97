import { Controller } from '@nestjs/common';
import { Answers } from '@retinue/bus';
import {
  agentsWithServers,
  causedBy,
  dropAgentServers,
  replaceAgentServers,
  serversForRun,
  type McpServers,
  type QueryInput,
} from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { Store } from '@retinue/store';
import { In } from 'typeorm';
import { AgentServersRow } from './agent-servers.entity.js';

const sealedFor = (agentId: string): string => `agent_servers:${agentId}`;

@Controller()
export class AgentServersController {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
  ) {}

  @Answers(replaceAgentServers)
  replace({ workspace_id, agent_id, servers, actor }: QueryInput<typeof replaceAgentServers>) {
    return this.store.transaction(async (transaction) => {
      if (servers) {
        const sealed_servers = this.keyring.seal(servers, sealedFor(agent_id));
        await transaction.manager.upsert(AgentServersRow, { agent_id, workspace_id, sealed_servers }, ['agent_id']);
      } else {
        await transaction.manager.delete(AgentServersRow, { agent_id });
      }
      if (actor)
        transaction.emit('agent.mcp_changed', causedBy(actor), { agent_id, servers: Object.keys(servers ?? {}) });
      return null;
    });
  }

  @Answers(dropAgentServers)
  async drop({ agent_ids }: QueryInput<typeof dropAgentServers>) {
    await this.store.manager.delete(AgentServersRow, { agent_id: In(agent_ids) });
    return null;
  }

  @Answers(agentsWithServers)
  async withServers({ agent_ids }: QueryInput<typeof agentsWithServers>) {
    const rows = await this.store.query<AgentServersRow>(
      'SELECT agent_id FROM agent_servers WHERE agent_id = ANY($1)',
      [agent_ids],
    );
    return rows.map(({ agent_id }) => agent_id);
  }

  @Answers(serversForRun)
  async forRun({ workspace_id, agent_id }: QueryInput<typeof serversForRun>) {
    const [row] = await this.store.query<AgentServersRow>(
      'SELECT sealed_servers FROM agent_servers WHERE agent_id = $1 AND workspace_id = $2',
      [agent_id, workspace_id],
    );
    return row ? this.keyring.open<McpServers>(row.sealed_servers, sealedFor(agent_id)) : null;
  }
}
