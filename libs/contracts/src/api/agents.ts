import { IdempotencyKey, InWorkspace, PagedInWorkspace, pageOf } from '../common.js';
import { operationsOf } from '../operation.js';
import {
  bool,
  Clearable,
  Field,
  id,
  int,
  json,
  list,
  message,
  Nullable,
  oneOf,
  Optional,
  stringMap,
  text,
  time,
  type Json,
} from '../schema/index.js';

const { call } = operationsOf('agent-config', 'Agents');

export const PERMISSION_MODES = ['private', 'public_to'] as const;
export type PermissionMode = (typeof PERMISSION_MODES)[number];

export class InvocationTarget {
  @Field(oneOf(['workspace', 'member'])) target_type!: 'workspace' | 'member';
  @Optional(id(), "A member's user id. Not needed for `workspace`.") target_id?: string;
}

export const AGENT_STATUSES = ['idle', 'working', 'offline'] as const;

export class Agent {
  @Field(id()) id!: string;
  @Field(id()) workspace_id!: string;
  @Field(text()) name!: string;
  @Field(text(), 'For people. It never reaches a tool.') description!: string;
  @Field(text()) instructions!: string;
  @Field(id()) owner_id!: string;
  @Field(text()) runtime_id!: string;
  @Field(text()) runtime_mode!: string;
  @Field(text(), "Empty for the tool's default.") model!: string;
  @Field(text(), "Empty for the tool's default.") thinking_level!: string;
  @Field(list(text())) custom_args!: string[];
  @Field(int()) max_concurrent_tasks!: number;
  @Field(bool()) has_custom_env!: boolean;
  @Field(int()) custom_env_key_count!: number;
  @Nullable(json(), 'Always null: a stored configuration is never shown here.') mcp_config!: null;
  @Field(bool(), 'Whether an MCP configuration is stored.') mcp_config_redacted!: boolean;
  @Field(oneOf(PERMISSION_MODES)) permission_mode!: PermissionMode;
  @Field(list(message(InvocationTarget))) invocation_targets!: InvocationTarget[];
  @Field(oneOf(['private', 'workspace'])) visibility!: 'private' | 'workspace';
  @Field(oneOf(AGENT_STATUSES)) status!: (typeof AGENT_STATUSES)[number];
  @Field(int(), 'Grows by one with each saved change.') revision!: number;
  @Field(time()) created_at!: string;
  @Field(time()) updated_at!: string;
}

const name = text({ min: 1, max: 100, trim: true });
const variables = stringMap({ maxBytes: 512 * 1024 });

class AgentSettings extends InWorkspace {
  @Optional(text({ max: 255 }), 'For people. It never reaches a tool.') description?: string;
  @Optional(text({ max: 100_000 }), 'Given to the tool on every run.') instructions?: string;
  @Optional(text({ max: 200, trim: true }), "Empty for the tool's default.") model?: string;
  @Optional(text({ max: 50, trim: true }), "Empty for the tool's default.") thinking_level?: string;
  @Optional(list(text({ max: 4_000 }), { max: 100 }), "Appended to the tool's arguments, with no shell.")
  custom_args?: string[];
  @Optional(int({ min: 1, max: 50 }), '6 by default.') max_concurrent_tasks?: number;
  @Clearable(json({ maxBytes: 256 * 1024 }), '`{"mcpServers": {…}}`, or null to clear. Stored encrypted.')
  mcp_config?: Json;
  @Optional(oneOf(PERMISSION_MODES), "Who may run it. `private`, the default, is the agent's owner alone.")
  permission_mode?: PermissionMode;
  @Optional(list(message(InvocationTarget), { max: 1_000 }), 'Who else may run it, under `public_to`.')
  invocation_targets?: InvocationTarget[];
}

export class CreateAgent extends AgentSettings {
  @Field(name, 'Unique in the workspace, whatever its letter case.') name!: string;
  @Field(id(), 'Must be online.') runtime_id!: string;
  @Optional(variables, 'Variables for the tool. Admins only.') custom_env?: Record<string, string>;
  @IdempotencyKey() idempotency_key?: string;
}

export const createAgent = call('createAgent', {
  summary: 'Create an agent',
  route: 'POST /workspaces/{workspace_id}/agents',
  who: 'member',
  creates: true,
  input: CreateAgent,
  output: Agent,
  errors: ['agent_name_taken', 'runtime_not_found', 'runtime_offline', 'runtime_private'],
});

export class UpdateAgent extends AgentSettings {
  @Field(id()) agent_id!: string;
  @Optional(name) name?: string;
  @Optional(id()) runtime_id?: string;
  @Optional(int({ min: 1 }), 'Refuse the change if the agent is no longer at this revision.') base_revision?: number;
}

export const updateAgent = call('updateAgent', {
  summary: 'Change an agent. Runs in progress keep what they started with',
  route: 'PATCH /workspaces/{workspace_id}/agents/{agent_id}',
  who: 'member',
  input: UpdateAgent,
  output: Agent,
  errors: ['agent_not_found', 'agent_name_taken', 'revision_stale', 'runtime_not_found', 'runtime_private'],
});

export class AgentRef extends InWorkspace {
  @Field(id()) agent_id!: string;
}

export const getAgent = call('getAgent', {
  summary: 'Get an agent',
  route: 'GET /workspaces/{workspace_id}/agents/{agent_id}',
  who: 'member',
  input: AgentRef,
  output: Agent,
  errors: ['agent_not_found'],
});

export class ListAgents extends PagedInWorkspace {
  @Optional(name, 'Only the agent of this name, or failing that those whose id starts this way.') ref?: string;
}

export const listAgents = call('listAgents', {
  summary: 'List the agents you own or may run, oldest first. Admins see all',
  route: 'GET /workspaces/{workspace_id}/agents',
  who: 'member',
  input: ListAgents,
  output: pageOf(Agent),
});

export class AgentEnv {
  @Field(id()) agent_id!: string;
  @Field(stringMap()) custom_env!: Record<string, string>;
}

export const getAgentEnv = call('getAgentEnv', {
  summary: "Unlock an agent's variables. The audit log records it",
  route: 'POST /workspaces/{workspace_id}/agents/{agent_id}/env/unlock',
  who: 'admin',
  input: AgentRef,
  output: AgentEnv,
  errors: ['agent_not_found'],
});

/** In place of a value, keeps what is stored. Replies to a change show it for every value. */
export const HIDDEN_VALUE = '****';

export class SetAgentEnv extends AgentRef {
  @Field(variables, `Replaces all. The value \`${HIDDEN_VALUE}\` keeps what is stored under that name.`)
  custom_env!: Record<string, string>;
}

export const setAgentEnv = call('setAgentEnv', {
  summary: "Replace an agent's variables. The reply hides the values",
  route: 'PUT /workspaces/{workspace_id}/agents/{agent_id}/env',
  who: 'admin',
  input: SetAgentEnv,
  output: AgentEnv,
  errors: ['agent_not_found'],
});
