import { Download, IdempotencyKey, InWorkspace, PagedInWorkspace, pageOf } from '../common.js';
import { UUID } from '../names.js';
import { operationsOf } from '../operation.js';
import { bool, bytes, Field, id, int, Optional, stringMap, text } from '../schema/index.js';
import { Agent, agentName, AgentRef, AgentSettings, agentVariables } from './agent-shapes.js';

const { call } = operationsOf('agent-config', 'Agents');

const PLACEMENT_ERRORS = ['agent_name_taken', 'runtime_not_found', 'runtime_private', 'skill_not_found'] as const;

class NewAgentSettings extends AgentSettings {
  @Optional(agentVariables(), 'Variables for the tool. Admins only.') custom_env?: Record<string, string>;
  @IdempotencyKey() idempotency_key?: string;
}

export class CreateAgent extends NewAgentSettings {
  @Field(agentName(), 'Unique in the workspace, whatever its letter case.') name!: string;
  @Field(id(), 'Must be online.') runtime_id!: string;
  @Optional(id(), 'Your Agent Builder draft that these settings come from. It is archived, and makes no second agent.') draft_id?: string;
}

export const createAgent = call('createAgent', {
  summary: 'Create an agent',
  route: 'POST /workspaces/{workspace_id}/agents',
  who: 'member',
  creates: true,
  input: CreateAgent,
  output: Agent,
  errors: ['draft_finished', ...PLACEMENT_ERRORS, 'runtime_offline'],
});

export class CopyAgent extends NewAgentSettings {
  @Field(id(), 'The agent to copy.') agent_id!: string;
  @Optional(agentName(), '"<source> (copy)" by default.') name?: string;
  @Optional(id(), 'Another runtime, which must be online. `model` is then required, and may be empty.') runtime_id?: string;
}

export const copyAgent = call('copyAgent', {
  summary: 'Make your own copy of an agent, without its variables, MCP servers or runtime_config. Settings given replace the copied ones',
  route: 'POST /workspaces/{workspace_id}/agents/{agent_id}/copy',
  who: 'member',
  creates: true,
  input: CopyAgent,
  output: Agent,
  errors: [...PLACEMENT_ERRORS, 'agent_not_found', 'runtime_offline', 'agent_unbound'],
});

export class UpdateAgent extends AgentSettings {
  @Field(id()) agent_id!: string;
  @Optional(agentName()) name?: string;
  @Optional(id()) runtime_id?: string;
  @Optional(int({ min: 1 }), 'Refuse the change if the agent is no longer at this revision.') base_revision?: number;
}

export const updateAgent = call('updateAgent', {
  summary: 'Change an agent. Runs in progress keep what they started with',
  route: 'PATCH /workspaces/{workspace_id}/agents/{agent_id}',
  who: 'member',
  input: UpdateAgent,
  output: Agent,
  errors: [...PLACEMENT_ERRORS, 'agent_not_found', 'revision_stale', 'agent_unbound'],
});

export const getAgent = call('getAgent', {
  summary: 'Get an agent',
  route: 'GET /workspaces/{workspace_id}/agents/{agent_id}',
  who: 'member',
  input: AgentRef,
  output: Agent,
  errors: ['agent_not_found'],
});

export const agentIds = () => text({ pattern: { regex: new RegExp(`^${UUID}(,${UUID}){0,99}$`), means: 'up to 100 ids, with commas between' } });

export class ListAgents extends PagedInWorkspace {
  @Optional(agentName(), 'Only the agent of this name, or failing that those whose id starts this way, archived or not.') ref?: string;
  @Optional(bool()) include_archived?: boolean;
  @Optional(text({ max: 255, trim: true }), 'Only those whose name or description holds this, in any letter case.') search?: string;
  @Optional(agentIds(), 'Only these, archived or not.')
  ids?: string;
}

export const listAgents = call('listAgents', {
  summary: 'List the agents you own or may run, oldest first. Admins see all',
  route: 'GET /workspaces/{workspace_id}/agents',
  who: 'member',
  input: ListAgents,
  output: pageOf(Agent),
});

export const archiveAgent = call('archiveAgent', {
  summary: 'Archive an agent, and cancel its unfinished tasks. It keeps its name',
  route: 'POST /workspaces/{workspace_id}/agents/{agent_id}/archive',
  who: 'member',
  input: AgentRef,
  output: Agent,
  errors: ['agent_not_found'],
});

export const restoreAgent = call('restoreAgent', {
  summary: 'Restore an archived agent',
  route: 'POST /workspaces/{workspace_id}/agents/{agent_id}/restore',
  who: 'member',
  input: AgentRef,
  output: Agent,
  errors: ['agent_not_found', 'runtime_private', 'runtime_not_found'],
});

export class SetAgentAvatar extends AgentRef {
  @Field(bytes({ max: 5 * 1024 * 1024 }), 'A PNG, JPEG, GIF or WebP image.') content!: string;
}

export const setAgentAvatar = call('setAgentAvatar', {
  summary: "Upload an agent's avatar",
  route: 'PUT /workspaces/{workspace_id}/agents/{agent_id}/avatar',
  who: 'member',
  uploads: 'content',
  input: SetAgentAvatar,
  output: Agent,
  errors: ['agent_not_found'],
});

export class AvatarRef extends InWorkspace {
  @Field(id()) avatar_id!: string;
}

export const getAvatar = call('getAvatar', {
  summary: 'Download the image that an `avatar_url` names',
  route: 'GET /workspaces/{workspace_id}/avatars/{avatar_id}',
  who: 'member',
  downloads: true,
  input: AvatarRef,
  output: Download,
  errors: ['file_not_found'],
});

export class AgentEnv {
  @Field(id()) agent_id!: string;
  @Field(stringMap()) custom_env!: Record<string, string>;
}

export const getAgentEnv = call('getAgentEnv', {
  summary: "Unlock an agent's variables. The audit log records it",
  route: 'POST /workspaces/{workspace_id}/agents/{agent_id}/env/unlock',
  who: 'admin',
  changesNothing: true,
  input: AgentRef,
  output: AgentEnv,
  errors: ['agent_not_found'],
});

export class EnvFile extends InWorkspace {
  @Field(text({ max: 1024 * 1024 }), 'The text of a `.env` file.') content!: string;
}

export class Variables {
  @Field(stringMap()) custom_env!: Record<string, string>;
}

export const readEnvFile = call('readEnvFile', {
  summary: 'Read the variables in a `.env` file. Nothing is stored',
  route: 'POST /workspaces/{workspace_id}/env-files/read',
  who: 'admin',
  changesNothing: true,
  input: EnvFile,
  output: Variables,
});

/** In place of a value, keeps what is stored. Replies to a change show it for every value. */
export const HIDDEN_VALUE = '****';

export class SetAgentEnv extends AgentRef {
  @Field(agentVariables(), `Replaces all. The value \`${HIDDEN_VALUE}\` keeps what is stored under that name, and is itself stored under a new name.`)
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
