import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import {
  causedBy,
  createAgent,
  createGrant,
  dropAgentServers,
  dropGrants,
  isAdmin,
  replaceAgentServers,
  RetinueError,
  type CreateAgent,
  type Member,
} from '@retinue/contracts';
import { Chores } from '@retinue/flow';
import { readMcpServers } from '@retinue/formats';
import { Keyring } from '@retinue/secrets';
import { claimId, Store } from '@retinue/store';
import { mergeVariables, sealVariables } from '../variables/variables.js';
import { AgentRow } from './agents.entity.js';
import { addRevision, explainNameClash } from './revisions.js';
import { assertMayPlaceOn, loadRuntime } from './runtime-choice.js';
import { assertSuitsTool, DEFAULT_SETTINGS, nameKey, requestedAccess, withChanges } from './settings.js';

/**
 * Creates an agent across services, all or nothing. The parts that others own are written first,
 * under the new id. The agent's row is the commit, and parts that never got one are swept.
 */
@Injectable()
export class AgentCreator implements OnModuleInit {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly keyring: Keyring,
    private readonly chores: Chores,
  ) {}

  onModuleInit(): void {
    this.chores.every(2_000, 'sweep abandoned creations', () => this.sweep());
  }

  /** Returns the agent's id. */
  async create(input: CreateAgent, actor: Member): Promise<string> {
    const { workspace_id } = actor;
    if (Object.keys(input.custom_env ?? {}).length > 0 && !isAdmin(actor)) {
      throw new RetinueError('forbidden', "Only workspace owners and admins can set an agent's variables.");
    }
    const variables = mergeVariables({}, input.custom_env ?? {});
    const servers =
      input.mcp_config === undefined || input.mcp_config === null
        ? null
        : readMcpServers(input.mcp_config, 'mcp_config');
    const access = requestedAccess(input) ?? { everyone: false, member_ids: [] };
    const settings = withChanges(DEFAULT_SETTINGS, input);

    const { id, repeated } = await claimId(this.store, createAgent, input, actor);
    if (repeated && (await this.exists(id))) return id;

    const runtime = await loadRuntime(this.bus, actor, settings.runtime_id);
    assertMayPlaceOn(runtime, actor);
    if (runtime.status !== 'online') {
      throw new RetinueError(
        'runtime_offline',
        `The runtime "${runtime.name}" is offline. Start its daemon, or choose another.`,
      );
    }
    assertSuitsTool(runtime.tool, settings);

    const agent = {
      ...settings,
      ...sealVariables(this.keyring, id, variables),
      id,
      workspace_id,
      name_key: nameKey(settings.name),
      revision: 1,
    };
    await this.begin(id);
    try {
      await this.bus.ask(createGrant, { actor, agent_id: id, access });
      if (servers) await this.bus.ask(replaceAgentServers, { workspace_id, agent_id: id, servers });
      await this.store.transaction(async (transaction) => {
        const [open] = await transaction.query(
          'DELETE FROM creations WHERE agent_id = $1 AND NOT abandoned RETURNING 1',
          [id],
        );
        if (!open) throw interrupted();
        await transaction.manager.insert(AgentRow, agent).catch(explainNameClash(agent.name));
        await addRevision(transaction, agent as AgentRow, [], actor);
        transaction.emit('agent.created', causedBy(actor), {
          agent_id: id,
          name: agent.name,
          runtime_id: agent.runtime_id,
          variables: Object.keys(variables),
          mcp_servers: Object.keys(servers ?? {}),
          ...access,
        });
      });
    } catch (error) {
      // A call with the same idempotency key may have won the race.
      if (await this.exists(id)) return id;
      // A keyed call is likely to be repeated under this id, so its parts are left for that.
      if (input.idempotency_key === undefined)
        await this.store.query('UPDATE creations SET abandoned = true WHERE agent_id = $1', [id]);
      throw error;
    }
    return id;
  }

  private exists(id: string): Promise<boolean> {
    return this.store.manager.existsBy(AgentRow, { id });
  }

  private async begin(id: string): Promise<void> {
    const [open] = await this.store.query(
      `INSERT INTO creations (agent_id) VALUES ($1)
       ON CONFLICT (agent_id) DO UPDATE SET started_at = now() WHERE NOT creations.abandoned RETURNING 1`,
      [id],
    );
    if (!open) throw interrupted();
  }

  private async sweep(): Promise<void> {
    const abandoned = await this.store.query<{ agent_id: string; committed: boolean }>(
      `UPDATE creations SET abandoned = true WHERE abandoned OR started_at < now() - interval '5 minutes'
       RETURNING agent_id, EXISTS (SELECT FROM agents WHERE id = agent_id) AS committed`,
    );
    if (abandoned.length === 0) return;
    const agent_ids = abandoned.filter(({ committed }) => !committed).map(({ agent_id }) => agent_id);
    await Promise.all([this.bus.ask(dropGrants, { agent_ids }), this.bus.ask(dropAgentServers, { agent_ids })]);
    await this.store.query('DELETE FROM creations WHERE agent_id = ANY($1)', [
      abandoned.map(({ agent_id }) => agent_id),
    ]);
  }
}

const interrupted = (): RetinueError =>
  new RetinueError('unavailable', 'The creation was interrupted. Try again shortly.');
