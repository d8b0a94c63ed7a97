import { Download, IdempotencyKey, InWorkspace } from '../common.js';
import { operationsOf } from '../operation.js';
import { bool, bytes, Field, id, int, list, message, oneOf, Optional, text } from '../schema/index.js';
import { Agent, agentName } from './agent-shapes.js';
import { agentIds } from './agents.js';
import { PackedFile } from './skills.js';

const { call } = operationsOf('agent-config', 'AgentFiles');

const MIB = 1024 * 1024;
/** The largest folder, in base64, with room for its paths. */
const UPLOAD_BYTES = 48 * MIB;

export class ExportAgents extends InWorkspace {
  @Optional(agentIds(), 'Only these agents, and their skills.') ids?: string;
  @Optional(bool(), 'Export even text that has the form of a credential.') allow_credentials?: boolean;
}

export class ExportedFiles {
  @Field(list(message(PackedFile))) files!: PackedFile[];
}

export const exportAgents = call('exportAgents', {
  summary: "Export the agents you see and the workspace's skills, as files that hold no secret",
  route: 'GET /workspaces/{workspace_id}/export',
  who: 'member',
  heavy: true,
  input: ExportAgents,
  output: ExportedFiles,
  errors: ['agent_not_found', 'credential_in_export'],
});

export const downloadAgents = call('downloadAgents', {
  summary: 'Download the export as a zip',
  route: 'GET /workspaces/{workspace_id}/export/zip',
  who: 'member',
  heavy: true,
  downloads: true,
  input: ExportAgents,
  output: Download,
  errors: ['agent_not_found', 'credential_in_export'],
});

export class PlanAgents extends InWorkspace {
  @Optional(list(message(PackedFile), { max: 20_000 }), "A folder as exported, or one agent's file. Give this or `archive`.")
  files?: PackedFile[];
  @Optional(bytes({ max: 32 * MIB }), 'A zip or tar.gz of such a folder.') archive?: string;
  @Optional(bool(), 'Also archive the agents, and delete the unused skills, that you manage and the folder lacks.') prune?: boolean;
  @Optional(list(id(), { max: 50 }), 'Stand-ins, one for each tool, for runtimes that a file names and this workspace lacks.')
  runtime_ids?: string[];
}

const CHANGE_ACTIONS = ['create', 'update', 'restore', 'archive', 'delete'] as const;

export class PlannedChange {
  @Field(oneOf(['agent', 'skill'])) kind!: 'agent' | 'skill';
  @Field(text()) name!: string;
  @Field(oneOf(CHANGE_ACTIONS)) action!: (typeof CHANGE_ACTIONS)[number];
  @Field(text(), 'A unified diff. Empty when only the action tells.') patch!: string;
}

export class FileRemark {
  @Field(text()) path!: string;
  @Field(text()) message!: string;
}

const SECRET_KINDS = ['variable', 'own_mcp_server', 'library_mcp_server'] as const;

export class UnsetSecret {
  @Field(text()) agent!: string;
  @Field(oneOf(SECRET_KINDS)) kind!: (typeof SECRET_KINDS)[number];
  @Field(text()) name!: string;
}

export class Plan {
  @Field(text(), 'Names these changes to the workspace as it is now.') plan_id!: string;
  @Field(list(message(PlannedChange))) changes!: PlannedChange[];
  @Field(int(), 'How many agents and skills already match their files.') unchanged!: number;
  @Field(list(message(FileRemark)), 'While there is one, nothing can be applied.') problems!: FileRemark[];
  @Field(list(message(FileRemark))) notes!: FileRemark[];
  @Field(list(message(UnsetSecret)), 'What the files name, and someone still has to set.') unset!: UnsetSecret[];
}

export const planAgents = call('planAgents', {
  summary: 'Show what applying these files would change, and all that stands in the way. Nothing is stored',
  route: 'POST /workspaces/{workspace_id}/plan',
  who: 'member',
  heavy: true,
  changesNothing: true,
  maxBodyBytes: UPLOAD_BYTES,
  input: PlanAgents,
  output: Plan,
});

export class ApplyAgents extends PlanAgents {
  @Optional(text({ max: 64 }), 'Refuse unless the changes are still those of this plan.') plan_id?: string;
  @Optional(int({ min: 1 }), 'Make at most this many changes in this call.') limit?: number;
}

export class Applied {
  @Field(int(), 'How many changes this call made.') applied!: number;
  @Field(int(), 'A call stops after 10 seconds. Repeat it with the new `plan_id` until this is 0.') remaining!: number;
  @Field(text(), 'Names the changes that remain.') plan_id!: string;
  @Field(list(message(FileRemark)), 'What only applying showed.') notes!: FileRemark[];
}

export const applyAgents = call('applyAgents', {
  summary: 'Make the workspace match these files. All of them are checked before anything is changed',
  route: 'POST /workspaces/{workspace_id}/apply',
  who: 'member',
  heavy: true,
  maxBodyBytes: UPLOAD_BYTES,
  input: ApplyAgents,
  output: Applied,
  errors: ['plan_stale', 'runtime_private', 'revision_stale', 'agent_name_taken', 'skill_name_taken'],
});

const AGENT_DIALECTS = ['claude-code', 'github', 'opencode', 'multica'] as const;
export type AgentDialect = (typeof AGENT_DIALECTS)[number];

export class ImportAgent extends InWorkspace {
  @Field(text({ max: MIB }), "The file's text.") content!: string;
  @Optional(text({ max: 1_024 }), 'Its path, which tells its dialect and names an agent that has no name.') file_name?: string;
  @Field(id(), 'Must be online.') runtime_id!: string;
  @Optional(agentName(), "In place of the file's.") name?: string;
  @Optional(bool(), 'Create nothing, and only say what would be left out.') dry_run?: boolean;
  @Optional(bool(), 'Create it even though a restriction in the file will not hold.') allow_unrestricted?: boolean;
  @IdempotencyKey() idempotency_key?: string;
}

export class LeftOut {
  @Field(text(), 'As the file calls it.') field!: string;
  @Field(text()) message!: string;
  @Field(bool(), 'The file restricts what the agent may do, and that will not hold here.') restriction!: boolean;
}

export class AgentImport {
  @Field(oneOf(AGENT_DIALECTS)) dialect!: AgentDialect;
  @Field(text()) name!: string;
  @Field(list(text()), "The agent's custom arguments, which carry the restrictions that do hold.") custom_args!: string[];
  @Field(list(message(LeftOut)), 'Restrictions first.') left_out!: LeftOut[];
  @Optional(message(Agent), 'Absent in a dry run.') agent?: Agent;
}

export const importAgent = call('importAgent', {
  summary: "Create an agent from a Claude Code, GitHub or OpenCode agent file, or Multica's JSON, and say what was left out",
  route: 'POST /workspaces/{workspace_id}/agent-imports',
  who: 'member',
  adds: true,
  input: ImportAgent,
  output: AgentImport,
  errors: ['restriction_not_held', 'agent_name_taken', 'runtime_not_found', 'runtime_private', 'runtime_offline'],
});
