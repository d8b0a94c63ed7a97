import { IdempotencyKey, InWorkspace, listOf, PagedInWorkspace, pageOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { bool, Field, id, int, json, list, message, Nullable, oneOf, Optional, text, time, type Json } from '../schema/index.js';
import { AgentRef } from './agent-shapes.js';

const { call } = operationsOf('mcp-registry', 'Mcp');

export const MAX_ASSIGNMENTS = 50;

export const serverName = text({ pattern: { regex: /^[A-Za-z0-9_-]{1,64}$/, means: '1 to 64 letters, digits, "_" or "-"' } });
/** A whole settings file may come with the one server that is wanted. */
const configOrFile = json({ maxBytes: 4 * 1024 * 1024 });
const CONFIG_DOC = "One server, or a file that holds it: as JSON, or as the file's text.";

export class McpServerSummary {
  @Field(text()) name!: string;
  @Field(text(), '`stdio`, `http` or `sse`.') transport!: string;
}

const DELIVERIES = ['broker', 'machine'] as const;
export type Delivery = (typeof DELIVERIES)[number];
const MACHINE_REASONS = ['stdio', 'variables', 'tool_sign_in', 'private_address', 'chosen', 'predates_broker'] as const;
export type MachineReason = (typeof MACHINE_REASONS)[number];

const Delivered = () =>
  Optional(oneOf(DELIVERIES), 'By default the broker, if it can serve the configuration. `machine` lasts until it is changed.');
const OpenToAll = () => Optional(bool(), "Lets any member have its credentials sent to a machine, with no admin's approval.");
const HoldsCredentials = () =>
  Optional(bool(), 'Whether the configuration holds credentials. By default Retinue judges each new one by its looks, but keeps a `true` that the looks did not explain.');

class StoredServer extends McpServerSummary {
  @Field(id()) id!: string;
  @Field(id()) workspace_id!: string;
  @Field(time()) created_at!: string;
  @Field(time()) updated_at!: string;
  @Field(oneOf(DELIVERIES), 'With `broker`, its configuration stays on the server.') delivery!: Delivery;
}

/** Its configuration is write-only: no reply ever holds it. */
export class McpServer extends StoredServer {
  @Field(int(), 'How many agents it is assigned to.') agent_count!: number;
  @Nullable(oneOf(MACHINE_REASONS), 'Why it goes to the machine, if it does.') machine_reason!: MachineReason | null;
  @Field(bool()) holds_credentials!: boolean;
  @Field(bool()) open_to_all!: boolean;
  @Field(bool(), "It takes credentials to the machine, so a member's assignment waits for an admin.") needs_approval!: boolean;
}

export const listMcpServers = call('listMcpServers', {
  summary: "List the workspace's library of MCP servers",
  route: 'GET /workspaces/{workspace_id}/mcp-servers',
  who: 'member',
  input: PagedInWorkspace,
  output: pageOf(McpServer),
});

export class AddMcpServer extends InWorkspace {
  @Field(serverName) name!: string;
  @Field(configOrFile, CONFIG_DOC) config!: Json;
  @IdempotencyKey() idempotency_key?: string;
  @Delivered() delivery?: Delivery;
  @OpenToAll() open_to_all?: boolean;
  @HoldsCredentials() holds_credentials?: boolean;
}

export const addMcpServer = call('addMcpServer', {
  summary: 'Add a server to the library. Its configuration is never shown again',
  route: 'POST /workspaces/{workspace_id}/mcp-servers',
  who: 'admin',
  creates: true,
  input: AddMcpServer,
  output: McpServer,
  errors: ['mcp_server_name_taken'],
});

export class ImportMcpServers extends InWorkspace {
  @Field(configOrFile, "A file of servers: as JSON, or as the file's text.") config!: Json;
}

export class SkippedServer {
  @Field(text()) name!: string;
  @Field(text()) reason!: string;
}

export class McpImport {
  @Field(list(message(McpServer))) imported!: McpServer[];
  @Field(list(message(SkippedServer))) skipped!: SkippedServer[];
}

export const importMcpServers = call('importMcpServers', {
  summary: 'Add every server in a file to the library. One that is unusable or whose name is taken is skipped',
  route: 'POST /workspaces/{workspace_id}/mcp-imports',
  who: 'admin',
  input: ImportMcpServers,
  output: McpImport,
});

export class McpServerRef extends InWorkspace {
  @Field(id()) server_id!: string;
}

export class UpdateMcpServer extends McpServerRef {
  @Optional(serverName) name?: string;
  @Optional(configOrFile, `Replaces the whole configuration. ${CONFIG_DOC}`) config?: Json;
  @Delivered() delivery?: Delivery;
  @OpenToAll() open_to_all?: boolean;
  @HoldsCredentials() holds_credentials?: boolean;
}

export const updateMcpServer = call('updateMcpServer', {
  summary: 'Rename a library server, replace its configuration, or change how it is delivered. It keeps its agents',
  route: 'PATCH /workspaces/{workspace_id}/mcp-servers/{server_id}',
  who: 'admin',
  input: UpdateMcpServer,
  output: McpServer,
  errors: ['mcp_server_not_found', 'mcp_server_name_taken'],
});

export const removeMcpServer = call('removeMcpServer', {
  summary: 'Delete a library server, which takes it from every agent',
  route: 'DELETE /workspaces/{workspace_id}/mcp-servers/{server_id}',
  who: 'admin',
  input: McpServerRef,
  output: McpServer,
  errors: ['mcp_server_not_found'],
});

export class AssignedServer extends StoredServer {
  @Field(bool()) enabled!: boolean;
  @Field(bool(), 'Runs on a machine that an admin has not approved go without it.') waits_for_approval!: boolean;
}

const AssignedServers = listOf(AssignedServer);

export const listAssignedServers = call('listAssignedServers', {
  summary: 'List the library servers assigned to an agent',
  route: 'GET /workspaces/{workspace_id}/agents/{agent_id}/mcp/assignments',
  who: 'member',
  input: AgentRef,
  output: AssignedServers,
  errors: ['agent_not_found'],
});

export class AssignmentRef extends AgentRef {
  @Field(id()) server_id!: string;
}

export class AssignServer extends AssignmentRef {
  @Optional(bool(), "An admin's new assignment is also an approval, unless this is false.") approve?: boolean;
}

export const assignServer = call('assignServer', {
  summary: 'Assign a library server to an agent you manage',
  route: 'PUT /workspaces/{workspace_id}/agents/{agent_id}/mcp/assignments/{server_id}',
  who: 'member',
  input: AssignServer,
  output: AssignedServers,
  errors: ['agent_not_found', 'mcp_server_not_found'],
});

export class SwitchAssignment extends AssignmentRef {
  @Field(bool()) enabled!: boolean;
}

export const switchAssignment = call('switchAssignment', {
  summary: 'Switch an assigned server on or off, from the next run',
  route: 'PATCH /workspaces/{workspace_id}/agents/{agent_id}/mcp/assignments/{server_id}',
  who: 'member',
  input: SwitchAssignment,
  output: AssignedServers,
  errors: ['agent_not_found', 'mcp_server_not_found'],
});

export const unassignServer = call('unassignServer', {
  summary: 'Take a library server from an agent',
  route: 'DELETE /workspaces/{workspace_id}/agents/{agent_id}/mcp/assignments/{server_id}',
  who: 'member',
  input: AssignmentRef,
  output: AssignedServers,
  errors: ['agent_not_found', 'mcp_server_not_found'],
});

export class WaitingAssignment {
  @Field(id()) agent_id!: string;
  @Field(text()) agent_name!: string;
  @Field(id()) server_id!: string;
  @Field(text()) server_name!: string;
  @Field(list(text()), "The agent's runtime and its fallbacks.") runtime_names!: string[];
  @Field(list(id()), "Who owns those machines, and could read the server's credentials.") machine_owner_ids!: string[];
}

export const listWaitingAssignments = call('listWaitingAssignments', {
  summary: "List the assignments that wait for an admin's approval. Deny one by taking the server from its agent",
  route: 'GET /workspaces/{workspace_id}/mcp-approvals',
  who: 'admin',
  input: InWorkspace,
  output: listOf(WaitingAssignment),
});

export class ApproveAssignment extends AssignmentRef {
  @Optional(list(id(), { max: 100 }), "As you saw them. The approval is refused if the agent has since moved to someone else's machine.")
  machine_owner_ids?: string[];
}

export const approveAssignment = call('approveAssignment', {
  summary: "Let a server's credentials go to the machines of the people whose runtimes the agent has now",
  route: 'POST /workspaces/{workspace_id}/agents/{agent_id}/mcp/assignments/{server_id}/approve',
  who: 'admin',
  input: ApproveAssignment,
  output: AssignedServers,
  errors: ['agent_not_found', 'agent_unbound', 'mcp_server_not_found', 'revision_stale'],
});

const OwnServers = listOf(McpServerSummary);

export class OwnServerRef extends AgentRef {
  @Field(serverName) name!: string;
}

export class SetOwnServer extends OwnServerRef {
  @Field(configOrFile, CONFIG_DOC) config!: Json;
}

export const setOwnServer = call('setOwnServer', {
  summary: "Add or replace one of an agent's own servers, without reading the others",
  route: 'PUT /workspaces/{workspace_id}/agents/{agent_id}/mcp/servers/{name}',
  who: 'member',
  input: SetOwnServer,
  output: OwnServers,
  errors: ['agent_not_found'],
});

export const unsetOwnServer = call('unsetOwnServer', {
  summary: "Remove one of an agent's own servers",
  route: 'DELETE /workspaces/{workspace_id}/agents/{agent_id}/mcp/servers/{name}',
  who: 'member',
  input: OwnServerRef,
  output: OwnServers,
  errors: ['agent_not_found', 'mcp_server_not_found'],
});

export class UnlockedServers {
  @Field(id()) agent_id!: string;
  @Nullable(json(), '`{"mcpServers": {…}}`, or null if none is stored.') mcp_config!: Json;
}

export const unlockOwnServers = call('unlockOwnServers', {
  summary: "Unlock an agent's own servers. The audit log records it",
  route: 'POST /workspaces/{workspace_id}/agents/{agent_id}/mcp/unlock',
  who: 'admin',
  changesNothing: true,
  input: AgentRef,
  output: UnlockedServers,
  errors: ['agent_not_found'],
});

/** On a name clash, the earlier wins. */
export const SERVER_SOURCES = ['agent', 'integration', 'workspace', 'runtime'] as const;

export class EffectiveServer extends McpServerSummary {
  @Field(oneOf(SERVER_SOURCES)) source!: (typeof SERVER_SOURCES)[number];
  @Field(bool(), 'False too while it waits for an approval, or to be connected.') enabled!: boolean;
  @Field(bool(), 'A server of the same name from an earlier group takes its place.') overridden!: boolean;
}

export class EffectiveServers {
  @Field(bool(), "Whether the agent's tool takes MCP servers from Retinue. If not, there are no items.") supported!: boolean;
  @Field(list(message(EffectiveServer))) items!: EffectiveServer[];
  @Optional(text(), "Why the machine's own servers could not be read.") runtime_problem?: string;
}

export const getEffectiveServers = call('getEffectiveServers', {
  summary: "Show an agent's own, assigned and inherited servers, and which override which",
  route: 'GET /workspaces/{workspace_id}/agents/{agent_id}/mcp',
  who: 'member',
  input: AgentRef,
  output: EffectiveServers,
  errors: ['agent_not_found'],
});
