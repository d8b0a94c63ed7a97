import { Controller } from '@nestjs/common';
import { Answers, Handles } from '@retinue/bus';
import {
  agentsWithServers,
  causedBy,
  dropAgentServers,
  ownServerAuthors,
  replaceAgentServers,
  RetinueError,
  setOwnServer,
  unlockOwnServers,
  unsetOwnServer,
  type AgentRef,
  type McpServers,
  type Member,
  type OwnServerRef,
  type QueryInput,
  type SetOwnServer,
} from '@retinue/contracts';
import { BatchedReads } from '@retinue/flow';
import { assertFitAnAgent, readMcpServer } from '@retinue/formats';
import { Keyring } from '@retinue/secrets';
import { Store, type Transaction } from '@retinue/store';
import { Any } from 'typeorm';
import { AgentGate, lockAgent } from './agent-gate.js';
import { authoredServers, openAuthored, ownServers, summarise } from './agent-servers.js';
import { OWN_SERVERS, OwnServersRow } from './own-servers.entity.js';
import { agentsWithOwnServers } from './own-servers.queries.js';
import { authorsAfter, serverAuthors } from './server-authors.js';

/** Keeps the servers that belong to one agent alone. */
@Controller()
export class OwnServersController {
  private readonly configured = new BatchedReads(
    (ids) => agentsWithOwnServers(this.store, ids),
    ({ agent_id }) => agent_id,
  );

  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
    private readonly gate: AgentGate,
  ) {}

  @Handles(setOwnServer)
  set({ agent_id, name, config }: SetOwnServer, actor: Member) {
    return this.edit(agent_id, actor, [name], (servers) => {
      const changed = { ...servers, [name]: readMcpServer(config, name, 'config') };
      assertFitAnAgent(changed, 'config');
      return changed;
    });
  }

  /** Removing the last one leaves the agent as if it had never had any. */
  @Handles(unsetOwnServer)
  unset({ agent_id, name }: OwnServerRef, actor: Member) {
    return this.edit(agent_id, actor, [], (servers) => {
      if (!Object.hasOwn(servers, name))
        throw new RetinueError('mcp_server_not_found', `The agent has no server of its own named "${name}".`);
      const others = Object.entries(servers).filter(([other]) => other !== name);
      return others.length > 0 ? Object.fromEntries(others) : null;
    });
  }

  @Handles(unlockOwnServers)
  async unlock({ agent_id }: AgentRef, actor: Member) {
    await this.gate.reach(agent_id, actor);
    const servers = await ownServers(this.store, this.keyring, agent_id);
    await this.store.record('agent.mcp_unlocked', causedBy(actor), { agent_id, servers: Object.keys(servers ?? {}) });
    return { agent_id, mcp_config: servers && { mcpServers: servers } };
  }

  @Answers(replaceAgentServers)
  replace(change: QueryInput<typeof replaceAgentServers>) {
    return this.store.transaction(async (transaction) => {
      await lockAgent(transaction, change.agent_id);
      await this.write(transaction, change, Object.keys(change.servers ?? {}));
      return null;
    });
  }

  @Answers(dropAgentServers)
  async drop({ agent_ids }: QueryInput<typeof dropAgentServers>) {
    await this.store.manager.delete(OwnServersRow, { agent_id: Any(agent_ids) });
    return null;
  }

  @Answers(agentsWithServers)
  async withServers({ agent_ids }: QueryInput<typeof agentsWithServers>) {
    return (await this.configured.many(agent_ids)).map(({ agent_id }) => agent_id);
  }

  @Answers(ownServerAuthors)
  async authors({ agent_ids }: QueryInput<typeof ownServerAuthors>) {
    const rows = await this.store.manager.findBy(OwnServersRow, { agent_id: Any(agent_ids) });
    return Object.fromEntries(rows.map((row) => [row.agent_id, serverAuthors(openAuthored(this.keyring, row))]));
  }

  /** @param sent The request holds the configurations of the servers with these names. */
  private async edit(
    agent_id: string,
    actor: Member,
    sent: string[],
    change: (servers: McpServers) => McpServers | null,
  ) {
    let servers: McpServers | null = null;
    await this.gate.change({ agent_id, actor, adds: sent.length > 0, field: 'mcp_config' }, async (transaction) => {
      servers = change((await ownServers(transaction, this.keyring, agent_id)) ?? {});
      await this.write(transaction, { agent_id, servers, actor }, sent);
      return true;
    });
    return { items: summarise(servers) };
  }

  private async write(
    transaction: Transaction,
    { agent_id, servers, actor, is_creation }: QueryInput<typeof replaceAgentServers>,
    sent: string[],
  ) {
    if (servers) {
      const { workspace_id } = actor;
      const set_by = authorsAfter(await authoredServers(transaction, this.keyring, agent_id), servers, sent, actor);
      const sealed_servers = OWN_SERVERS.seal(this.keyring, agent_id, servers);
      await transaction.manager.upsert(OwnServersRow, { agent_id, workspace_id, sealed_servers, set_by }, ['agent_id']);
    } else {
      await transaction.manager.delete(OwnServersRow, { agent_id });
    }
    if (!is_creation)
      transaction.emit('agent.mcp_changed', causedBy(actor), { agent_id, servers: Object.keys(servers ?? {}) });
  }
}
