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
import { BatchedReads } from '@retinue/flow';
import { Keyring } from '@retinue/secrets';
import { Store } from '@retinue/store';
import { IsNull } from 'typeorm';
import { OWN_SERVERS } from '../agents/own-servers.entity.js';
import { serverAuthors } from '../agents/server-authors.js';
import { Upstreams } from '../broker/upstreams.js';
import { AgentIntegrations } from '../integrations/agent-integrations.js';
import { needsApproval, waitsForApproval } from '../library/approvals.js';
import { AssignmentRow } from '../library/assignment.entity.js';
import { deliveryOf } from '../library/delivery.js';
import { LIBRARY_CONFIG, LibraryServerRow } from '../library/library-server.entity.js';
import { ToolLists } from '../outbound/tool-lists.js';
import { enabledLibraryServers, sourcesOfServers } from './run-servers.queries.js';

/** Of its configuration, a brokered server keeps how the tool treats it, and nothing that could be a secret. */
const TOOL_SETTINGS = /timeout|^(?:(?:en|dis)abled_?|(?:in|ex)clude)tools$/i;

type Remote = Pick<LibraryServerRow, 'id' | 'transport' | 'updated_at'>;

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

/** Works out the servers that a machine is given for an agent. */
@Controller()
export class RunServersController {
  private readonly sources = new BatchedReads(
    (ids) => sourcesOfServers(this.store, ids),
    ({ agent_id }) => agent_id,
  );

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
    const { sealed_own, set_by, has_assignments, has_integrations } = (await this.sources.one(agent_id))!;
    const own = sealed_own === null ? null : OWN_SERVERS.open(this.keyring, agent_id, sealed_own);
    const own_authors = serverAuthors({ servers: own ?? {}, set_by: set_by ?? {} });
    const given: RunServers = { servers: own, own_authors, brokered: [], delivered: [], notices: [] };
    if (has_integrations) await this.addIntegrations(given, agent_id);
    if (has_assignments) await this.addAssigned(given, placement);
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
    const assigned = await enabledLibraryServers(this.store, agent_id);
    const runtime = assigned.some(needsApproval) ? await this.bus.ask(findRuntime, { workspace_id, runtime_id }) : null;
    for (const server of assigned.filter(({ name }) => !isTaken(given, name))) {
      const { id: server_id, name } = server;
      const isBrokered = deliveryOf(server) === 'broker';
      if (needsApproval(server)) {
        if (!runtime || waitsForApproval(server, server, [runtime.owner_id])) {
          given.notices.push(`The MCP server "${name}" is left out: an admin has yet to approve it for this machine.`);
          continue;
        }
        if (server.approved_for === null)
          await this.store.manager.update(
            AssignmentRow,
            { agent_id, server_id, approved_for: IsNull() },
            { approved_for: [runtime.owner_id] },
          );
      }
      const config = LIBRARY_CONFIG.open(this.keyring, server_id, server.sealed_config);
      given.servers = { ...given.servers, [name]: isBrokered ? throughBroker(server, config) : config };
      if (isBrokered) given.brokered.push({ server_id, name });
      else if (server.holds_credentials) given.delivered.push({ server_id, name });
    }
  }
}

const isTaken = ({ servers }: RunServers, name: string): boolean => Object.hasOwn(servers ?? {}, name);
