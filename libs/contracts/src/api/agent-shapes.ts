import { Can, InWorkspace } from '../common.js';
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
  object,
  oneOf,
  Optional,
  stringMap,
  text,
  time,
  type Json,
  type JsonObject,
} from '../schema/index.js';
import { WAIT_REASONS, type WaitReason } from '../task-states.js';
import { AgentBudget } from './budget-shapes.js';
import { FallbackRuntime, MAX_FALLBACKS, toolArguments } from './fallback-shapes.js';
import { allowedHost, MAX_ALLOWED, NETWORKS, type Network } from './sandbox-shapes.js';

export const PERMISSION_MODES = ['private', 'public_to'] as const;
export type PermissionMode = (typeof PERMISSION_MODES)[number];

export class InvocationTarget {
  @Field(oneOf(['workspace', 'member'])) target_type!: 'workspace' | 'member';
  @Optional(id(), "A member's user id. Not needed for `workspace`.") target_id?: string;
}

export class ConversationStarter {
  @Field(text({ min: 1, max: 80, trim: true })) label!: string;
  @Field(text({ min: 1, max: 4_000, trim: true })) prompt!: string;
}

export class AgentSkill {
  @Field(id()) id!: string;
  @Field(text()) name!: string;
  @Field(text()) description!: string;
  @Field(bool(), 'Only enabled skills reach a run.') enabled!: boolean;
}

export const AGENT_STATUSES = ['idle', 'working', 'offline', 'blocked'] as const;

const AGENT_ACTIONS = ['run', 'manage', 'change_access', 'unlock', 'change_owner'] as const;

export class Agent {
  @Field(id()) id!: string;
  @Field(id()) workspace_id!: string;
  @Field(text()) name!: string;
  @Field(text(), 'For people. It never reaches a tool.') description!: string;
  @Field(text()) instructions!: string;
  @Field(list(message(ConversationStarter))) conversation_starters!: ConversationStarter[];
  @Field(text(), '`emoji:<character>`, or the path of an uploaded image.') avatar_url!: string;
  @Field(id()) owner_id!: string;
  @Field(text(), 'Empty if its runtime was deleted.') runtime_id!: string;
  @Field(bool()) runtime_bound!: boolean;
  @Field(text()) runtime_mode!: string;
  @Field(object()) runtime_config!: JsonObject;
  @Field(text(), "Empty for the tool's default.") model!: string;
  @Field(text(), "Empty for the tool's default.") thinking_level!: string;
  @Field(text(), "Empty for the tool's default.") service_tier!: string;
  @Field(list(text())) custom_args!: string[];
  @Field(list(message(FallbackRuntime))) fallback_runtimes!: FallbackRuntime[];
  @Field(message(AgentBudget)) budget!: AgentBudget;
  @Field(int()) max_concurrent_tasks!: number;
  @Field(bool()) has_custom_env!: boolean;
  @Field(int()) custom_env_key_count!: number;
  @Nullable(json(), 'Always null: a stored configuration is never shown here.') mcp_config!: null;
  @Field(bool(), 'Whether an MCP configuration is stored.') mcp_config_redacted!: boolean;
  @Field(oneOf(PERMISSION_MODES)) permission_mode!: PermissionMode;
  @Field(list(message(InvocationTarget))) invocation_targets!: InvocationTarget[];
  @Field(oneOf(['private', 'workspace'])) visibility!: 'private' | 'workspace';
  @Field(oneOf(AGENT_STATUSES), '`blocked` is for an agent that runs nothing, and cannot until a setting or the month changes.')
  status!: (typeof AGENT_STATUSES)[number];
  @Optional(oneOf(Object.keys(WAIT_REASONS)), 'Why a new task would wait. Left out if it would start now.')
  wait_reason?: WaitReason;
  @Field(int()) running_tasks!: number;
  @Field(int(), 'Those that wait.') queued_tasks!: number;
  @Can(AGENT_ACTIONS, '`unlock` covers its variables and its own MCP servers.') can?: (typeof AGENT_ACTIONS)[number][];
  @Field(list(message(AgentSkill))) skills!: AgentSkill[];
  @Field(list(text())) disabled_runtime_skills!: string[];
  @Field(bool(), "Whether it gets the MCP servers of the tool's own configuration on its machine.") inherit_runtime_mcp!: boolean;
  @Field(oneOf(NETWORKS), 'Its own choice. Its workspace or its machine may require `restricted`.') network!: Network;
  @Field(list(text()), 'The public hosts that it reaches when restricted.') allowed_hosts!: string[];
  @Field(int(), 'Grows by one with each saved change.') revision!: number;
  @Nullable(time()) archived_at!: string | null;
  @Nullable(id(), 'Null too when Retinue archived it.') archived_by!: string | null;
  @Field(time()) created_at!: string;
  @Field(time()) updated_at!: string;
}

export class AgentRef extends InWorkspace {
  @Field(id()) agent_id!: string;
}

export const MAX_AGENT_SKILLS = 100;

export const agentName = () => text({ min: 1, max: 100, trim: true, visible: true });
export const agentVariables = () => stringMap({ maxBytes: 1024 * 1024 });
export const skillIds = () => list(id(), { max: MAX_AGENT_SKILLS });

/** The settings that creating, changing and copying an agent all take. */
export class AgentSettings extends InWorkspace {
  @Optional(text({ max: 255 }), 'For people. It never reaches a tool.') description?: string;
  @Optional(text({ max: 100_000 }), 'Given to the tool on every run.') instructions?: string;
  @Optional(list(message(ConversationStarter), { max: 3 })) conversation_starters?: ConversationStarter[];
  @Optional(text({ max: 200 }), '`emoji:<character>`. A random one by default.') avatar_url?: string;
  @Optional(text({ max: 200, trim: true }), "Empty for the tool's default.") model?: string;
  @Optional(text({ max: 50, trim: true }), "Empty for the tool's default.") thinking_level?: string;
  @Optional(text({ max: 50, trim: true }), "Empty for the tool's default.") service_tier?: string;
  @Optional(toolArguments(), "Appended to the tool's arguments, with no shell.")
  custom_args?: string[];
  @Optional(list(message(FallbackRuntime), { max: MAX_FALLBACKS }), 'Where work goes, in order, while its runtime is offline, out of quota or rate limited. Replaces the list.')
  fallback_runtimes?: FallbackRuntime[];
  @Optional(message(AgentBudget), 'Replaces all of its limits. An empty one lifts them.') budget?: AgentBudget;
  @Optional(object({ maxBytes: 64 * 1024 }), 'Stored for your own use, and shown to all who see the agent. No tool gets it.')
  runtime_config?: JsonObject;
  @Optional(int({ min: 1, max: 50 }), '6 by default.') max_concurrent_tasks?: number;
  @Optional(skillIds(), 'Workspace skills. Replaces the list.') skill_ids?: string[];
  @Optional(list(text({ min: 1, max: 200 }), { max: 500 }), "The machine's own skills to keep from this agent.")
  disabled_runtime_skills?: string[];
  @Optional(bool(), "False keeps the machine's own MCP servers from it. True by default.") inherit_runtime_mcp?: boolean;
  @Optional(oneOf(NETWORKS), '`internet` by default. `restricted` leaves it its model, Retinue, package registries and `allowed_hosts`.')
  network?: Network;
  @Optional(list(allowedHost(), { max: MAX_ALLOWED }), 'The public hosts that it reaches when restricted. Replaces the list.')
  allowed_hosts?: string[];
  @Clearable(json({ maxBytes: 4 * 1024 * 1024 }), "Its own MCP servers, as JSON or a file's text; null clears. Stored encrypted.")
  mcp_config?: Json;
  @Optional(oneOf(PERMISSION_MODES), "Who may run it. `private`, the default, is the agent's owner alone.")
  permission_mode?: PermissionMode;
  @Optional(list(message(InvocationTarget), { max: 1_000 }), 'Who else may run it, under `public_to`.')
  invocation_targets?: InvocationTarget[];
}
