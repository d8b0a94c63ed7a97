import { Controller } from '@nestjs/common';
import { Answers, Bus } from '@retinue/bus';
import {
  BROKER_PATH,
  causedBy,
  findRuntime,
  listBrokeredTools,
  RetinueError,
  serversForCheck,
  serversForRun,
  type McpServerConfig,
  type McpServers,
  type QueryInput,
  type RunServers,
} from '@retinue/contracts';
import { Keyring } from '@retinue/secrets';
import { Store } from '@retinue/store';
import { ToolLists } from '../broker/tool-lists.js';
import { Upstreams } from '../broker/upstreams.js';
import { AgentIntegrations } from '../integrations/agent-integrations.js';
import { LIBRARY_CONFIG, OWN_SERVERS } from '../sealed.js';
import { APPROVAL, APPROVE, waitsForApproval, type Approval } from './approvals.js';

/** What a brokered server keeps of its configuration: how the tool treats it, and nothing that could be a secret. */
const TOOL_SETTINGS = /timeout|^(?:(?:en|dis)abled_?|(?:in|ex)clude)tools$/i;

interface Assigned extends Approval {
  id: string;
  name: string;
  transport: string;
  updated_at: string;
  sealed_config: string;
  is_brokered: boolean;
  holds_credentials: boolean;
}

type Remote = Pick<Assigned, 'id' | 'transport' | 'updated_at'>;

/**
 * The daemon fills in both variables when it starts the tool, so this is the same from turn to turn and a warm
 * process stays. The time changes with the server, and so retires a process whose MCP session is with the old one.
 */
const throughBroker = ({ id, transport, updated_at }: Remote, config: McpServerConfig = {}): McpServerConfig => ({
  ...Object.fromEntries(Object.entries(config).filter(([key]) => TOOL_SETTINGS.test(key))),
  type: transport,
  url: `\${RETINUE_SERVER_URL}${BROKER_PATH}/${id}?v=${Date.parse(updated_at)}`,
  headers: { Authorization: 'Bearer ${RETINUE_TOKEN}' },
});

/** The servers that a machine is given for an agent. */
@Controller()
export class RunServersController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly keyring: Keyring,
    private readonly integrations: AgentIntegrations,
    private readonly upstreams: Upstreams,
    private readonly toolLists: ToolLists,
  ) {}

  @Answers(serversForRun)
  async forRun(placement: QueryInput<typeof serversForRun>): Promise<RunServers> {
    const { agent_id } = placement;
    const [has] = await this.store.query<{ sealed_own: string | null; assignments: boolean; integrations: boolean }>(
      `SELECT (SELECT sealed_servers FROM agent_servers WHERE agent_id = $1) AS sealed_own,
         EXISTS (SELECT FROM assignments WHERE agent_id = $1 AND enabled) AS assignments,
         EXISTS (SELECT FROM integrations WHERE agent_id = $1 AND enabled) AS integrations`,
      [agent_id],
    );
    const { sealed_own, assignments, integrations } = has!;
    const own = sealed_own === null ? null : OWN_SERVERS.open(this.keyring, agent_id, sealed_own);
    const given: RunServers = { servers: own, brokered: [], delivered: [], notices: [] };
    if (integrations) await this.addIntegrations(given, agent_id);
    if (assignments) await this.addAssigned(given, placement);
    return given;
  }

  @Answers(serversForCheck)
  async forCheck({ actor, agent_id, runtime_id, takes_mcp_servers }: QueryInput<typeof serversForCheck>) {
    const given = await this.forRun({ workspace_id: actor.workspace_id, agent_id, runtime_id });
    for (const { server_id, name } of takes_mcp_servers ? given.delivered : [])
      await this.store.record('mcp.delivered', causedBy(actor), {
        agent_id,
        server_id,
        server: name,
        runtime_id,
        task_id: null,
      });
    const onMachine = Object.entries(given.servers ?? {}).filter(
      ([name]) => !given.brokered.some((server) => server.name === name),
    );
    return { ...given, servers: given.servers && (Object.fromEntries(onMachine) as McpServers) };
  }

  @Answers(listBrokeredTools)
  async tools({ agent_id, server_id }: QueryInput<typeof listBrokeredTools>) {
    try {
      return { tools: await this.toolLists.of(await this.upstreams.find(agent_id, server_id)) };
    } catch (error) {
      if (!(error instanceof RetinueError)) throw error;
      return { problem: error.message };
    }
  }

  private async addIntegrations(given: RunServers, agentId: string): Promise<void> {
    for (const integration of await this.integrations.of(agentId)) {
      const { id: server_id, name, enabled, status } = integration;
      if (!enabled || status === 'pending' || isTaken(given, name)) continue;
      if (status === 'lapsed') {
        given.notices.push(
          `The integration "${name}" is left out: it has lapsed. The agent's owner must reconnect it.`,
        );
        continue;
      }
      given.servers = { [name]: throughBroker(integration), ...given.servers };
      given.brokered.push({ server_id, name });
    }
  }

  private async addAssigned(given: RunServers, placement: QueryInput<typeof serversForRun>): Promise<void> {
    const { workspace_id, agent_id, runtime_id } = placement;
    const assigned = await this.store.query<Assigned>(
      `SELECT s.id, s.name, s.transport, s.updated_at, s.sealed_config, s.machine_reason IS NULL AS is_brokered,
         s.holds_credentials, ${APPROVAL}
       FROM assignments a JOIN library_servers s ON s.id = a.server_id WHERE a.agent_id = $1 AND a.enabled ORDER BY s.name`,
      [agent_id],
    );
    const runtime = assigned.some(({ needs_approval }) => needs_approval)
      ? await this.bus.ask(findRuntime, { workspace_id, runtime_id })
      : null;
    for (const server of assigned.filter(({ name }) => !isTaken(given, name))) {
      const { id: server_id, name, is_brokered } = server;
      if (server.needs_approval) {
        if (!runtime || waitsForApproval(server, [runtime.owner_id])) {
          given.notices.push(`The MCP server "${name}" is left out: an admin has yet to approve it for this machine.`);
          continue;
        }
        if (server.predates_approval) await this.store.query(APPROVE, [agent_id, server_id, [runtime.owner_id]]);
      }
      const config = LIBRARY_CONFIG.open(this.keyring, server_id, server.sealed_config);
      given.servers = { ...given.servers, [name]: is_brokered ? throughBroker(server, config) : config };
      if (is_brokered) given.brokered.push({ server_id, name });
      else if (server.holds_credentials) given.delivered.push({ server_id, name });
    }
  }
}

const isTaken = ({ servers }: RunServers, name: string): boolean => Object.hasOwn(servers ?? {}, name);
