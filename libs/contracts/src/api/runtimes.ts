import { Can, InWorkspace, listOf, PagedInWorkspace, pageOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { bool, Field, id, int, list, message, Nullable, oneOf, Optional, text, time } from '../schema/index.js';
import { MachineSandbox } from './sandbox-shapes.js';
import { Usage } from './usage.js';

const { call } = operationsOf('run-scheduler', 'Runtimes');

export const ISOLATIONS = ['bubblewrap', 'sandbox-exec', 'none', 'unavailable'] as const;
export type Isolation = (typeof ISOLATIONS)[number];

export const RUNTIME_MODES = ['local', 'cloud'] as const;
export type RuntimeMode = (typeof RUNTIME_MODES)[number];

export class RuntimeMetadata {
  @Optional(text({ max: 100 }), "The tool's version, if it could be read.") version?: string;
  @Field(oneOf(ISOLATIONS)) isolation!: Isolation;
  @Optional(text({ max: 2_000 }), 'Why runs here will be refused, and how to mend it.') problem?: string;
  @Optional(message(MachineSandbox), 'What runs here can reach. A daemon that does not say holds no guarantee.') sandbox?: MachineSandbox;
}

const visibility = oneOf(['private', 'public']);

/** What a coding tool can be given. */
export class RuntimeTool {
  @Field(text()) label!: string;
  @Field(bool()) takes_mcp_servers!: boolean;
  @Field(bool(), 'It chooses its model in its own configuration.') manages_model!: boolean;
  @Field(list(text()), "For a model that is not in the runtime's list. One that is has its own.") thinking_levels!: string[];
  @Field(bool(), "The machine's own skills can be kept from an agent.") hides_skills!: boolean;
  @Field(bool(), "An agent can be kept from the machine's own MCP servers.") hides_mcp_servers!: boolean;
}

const RUNTIME_ACTIONS = ['use', 'manage', 'share', 'copy_skills'] as const;

export class Runtime {
  @Field(id()) id!: string;
  @Field(id()) workspace_id!: string;
  @Field(id()) machine_id!: string;
  @Field(text()) daemon_id!: string;
  @Field(text(), 'As its daemon calls it.') name!: string;
  @Nullable(text(), 'As a person renamed it.') custom_name!: string | null;
  @Field(text(), 'The coding tool.') provider!: string;
  @Nullable(id()) profile_id!: string | null;
  @Field(oneOf(RUNTIME_MODES)) runtime_mode!: RuntimeMode;
  @Field(oneOf(['online', 'offline'])) status!: 'online' | 'offline';
  @Field(visibility, 'Only its owner may put an agent on a private runtime.') visibility!: 'private' | 'public';
  @Field(id()) owner_id!: string;
  @Field(text()) device_info!: string;
  @Optional(text(), 'The version of Retinue on its machine, if the daemon says.') daemon_version?: string | null;
  @Field(text(), "The command that an agent's custom arguments are appended to, in short.") launch_header!: string;
  @Field(message(RuntimeMetadata)) metadata!: RuntimeMetadata;
  @Field(message(RuntimeTool)) tool_info!: RuntimeTool;
  @Can(RUNTIME_ACTIONS, '`use` puts an agent on it; `manage` renames, deletes and reads its usage.') can?: (typeof RUNTIME_ACTIONS)[number][];
  @Nullable(time()) last_seen_at!: string | null;
  @Field(time()) created_at!: string;
  @Field(time()) updated_at!: string;
}

export const listRuntimes = call('listRuntimes', {
  summary: "List a workspace's runtimes",
  route: 'GET /workspaces/{workspace_id}/runtimes',
  who: 'member',
  input: PagedInWorkspace,
  output: pageOf(Runtime),
});

export class RuntimeRef extends InWorkspace {
  @Field(id()) runtime_id!: string;
}

export class SetRuntimeVisibility extends RuntimeRef {
  @Field(visibility) visibility!: 'private' | 'public';
}

export const setRuntimeVisibility = call('setRuntimeVisibility', {
  summary: 'Open a runtime of yours to all members, or close it again',
  route: 'PUT /workspaces/{workspace_id}/runtimes/{runtime_id}/visibility',
  who: 'member',
  input: SetRuntimeVisibility,
  output: Runtime,
  errors: ['runtime_not_found'],
});

export class RenameRuntime extends RuntimeRef {
  @Field(text({ max: 100, trim: true }), "Empty to go back to the daemon's name for it.") name!: string;
  @Optional(bool(), "Rename all of that computer's runtimes in this workspace.") machine?: boolean;
}

export const renameRuntime = call('renameRuntime', {
  summary: 'Rename a runtime of yours. Admins rename any',
  route: 'PUT /workspaces/{workspace_id}/runtimes/{runtime_id}/name',
  who: 'member',
  input: RenameRuntime,
  output: Runtime,
  errors: ['runtime_not_found'],
});

export class DeleteRuntime extends RuntimeRef {
  @Optional(bool(), 'Even if agents use it: their tasks are cancelled, and they are left without a runtime.') cascade?: boolean;
}

export const deleteRuntime = call('deleteRuntime', {
  summary: 'Delete a runtime of yours. Admins delete any. It stays away until it is restored',
  route: 'DELETE /workspaces/{workspace_id}/runtimes/{runtime_id}',
  who: 'member',
  input: DeleteRuntime,
  output: Runtime,
  errors: ['runtime_not_found', 'runtime_in_use'],
});

export class DeletedRuntime {
  @Field(id()) id!: string;
  @Field(id()) machine_id!: string;
  @Field(text(), 'As its daemon called it.') name!: string;
  @Nullable(text(), 'As a person renamed it.') custom_name!: string | null;
  @Field(text(), 'The coding tool.') provider!: string;
  @Nullable(id()) profile_id!: string | null;
  @Field(id()) owner_id!: string;
  @Field(time()) deleted_at!: string;
}

export const listDeletedRuntimes = call('listDeletedRuntimes', {
  summary: 'List the deleted runtimes that you may restore: your own, or all for an admin',
  route: 'GET /workspaces/{workspace_id}/deleted-runtimes',
  who: 'member',
  input: PagedInWorkspace,
  output: pageOf(DeletedRuntime),
});

export const restoreRuntime = call('restoreRuntime', {
  summary: "Bring back a deleted runtime of yours, private and with no agents. It is online after its daemon's next heartbeat",
  route: 'POST /workspaces/{workspace_id}/runtimes/{runtime_id}/restore',
  who: 'member',
  input: RuntimeRef,
  output: Runtime,
  errors: ['runtime_not_found'],
});

const choices = list(text({ max: 50 }), { max: 50 });

export class Model {
  @Field(text({ min: 1, max: 200 })) id!: string;
  @Field(text({ max: 200 })) label!: string;
  @Field(choices) thinking_levels!: string[];
  @Field(choices) service_tiers!: string[];
  @Optional(bool(), 'The tool names its levels only for the model in use. Any may be set, and a run says if it is ignored.')
  thinking_levels_unknown?: boolean;
}

export class RuntimeModels {
  @Field(bool(), 'The tool chooses its own model, so the list is empty.') managed_by_runtime!: boolean;
  @Field(list(message(Model), { max: 2_000 })) models!: Model[];
}

export class ListRuntimeModels extends RuntimeRef {
  @Optional(bool(), 'Ask the tool again. Otherwise a list is kept for an hour, and for as long as the runtime is offline.')
  refresh?: boolean;
}

export const listRuntimeModels = call('listRuntimeModels', {
  summary: "List the models that a runtime's tool offers. An agent may also name any other",
  route: 'GET /workspaces/{workspace_id}/runtimes/{runtime_id}/models',
  who: 'member',
  input: ListRuntimeModels,
  output: RuntimeModels,
  errors: ['runtime_not_found', 'runtime_private', 'runtime_offline', 'runtime_failed'],
});

export class RuntimeSkill {
  @Field(text({ max: 200 }), 'Its folder.') name!: string;
  @Field(text({ max: 10_000 })) description!: string;
}

export const listRuntimeSkills = call('listRuntimeSkills', {
  summary: "List the machine's own skills for the tool of a runtime you may use",
  route: 'GET /workspaces/{workspace_id}/runtimes/{runtime_id}/skills',
  who: 'member',
  input: RuntimeRef,
  output: listOf(RuntimeSkill),
  errors: ['runtime_not_found', 'runtime_private', 'runtime_offline', 'runtime_failed'],
});

export class GetRuntimeUsage extends RuntimeRef {
  @Optional(int({ min: 1, max: 365 }), '90 by default.') days?: number;
}

export class DailyUsage extends Usage {
  @Field(text(), 'In UTC, as YYYY-MM-DD.') date!: string;
}

export const getRuntimeUsage = call('getRuntimeUsage', {
  summary: 'Tokens used on a runtime of yours, by day and model. Admins read any',
  route: 'GET /workspaces/{workspace_id}/runtimes/{runtime_id}/usage',
  who: 'member',
  input: GetRuntimeUsage,
  output: listOf(DailyUsage),
  errors: ['runtime_not_found'],
});

export class HourlyActivity {
  @Field(int({ max: 23 }), 'In UTC.') hour!: number;
  @Field(int()) count!: number;
}

export const getRuntimeActivity = call('getRuntimeActivity', {
  summary: 'Tasks picked up by a runtime of yours, by hour of the day. Admins read any',
  route: 'GET /workspaces/{workspace_id}/runtimes/{runtime_id}/activity',
  who: 'member',
  input: GetRuntimeUsage,
  output: listOf(HourlyActivity),
  errors: ['runtime_not_found'],
});
