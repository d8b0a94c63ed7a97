import { BaseRevision, Can, CurrentRevision, Download, IdempotencyKey, InWorkspace, listOf, PagedInWorkspace, pageOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { bool, bytes, Field, id, int, list, message, Nullable, object, oneOf, Optional, text, time, type JsonObject } from '../schema/index.js';
import { revisionOperations } from '../text-revisions.js';
import { AgentRef, AgentSkill, skillIds } from './agent-shapes.js';

const { call } = operationsOf('agent-config', 'Skills');

const MIB = 1024 * 1024;
/** The largest skill, in base64, with room to spare. */
const UPLOAD_BYTES = 48 * MIB;

export class SkillSummary {
  @Field(id()) id!: string;
  @Field(id()) workspace_id!: string;
  @Field(text()) name!: string;
  @Field(text()) description!: string;
  @Field(object(), "The front matter's other keys, unless one was given.") config!: JsonObject;
  @Nullable(text(), 'Where it was imported from, without any credentials or query.') source_url!: string | null;
  @Field(text(), 'Names this version of its content, as in a receipt.') hash!: string;
  @Field(id()) created_by!: string;
  @Can(['edit'], '`edit` covers deleting.') can?: 'edit'[];
  @CurrentRevision() revision!: number;
  @Field(time()) created_at!: string;
  @Field(time()) updated_at!: string;
}

export class SkillFile {
  @Field(id()) id!: string;
  @Field(id()) skill_id!: string;
  @Field(text()) path!: string;
  @Field(int()) size!: number;
  @Field(bool()) executable!: boolean;
  @Optional(text(), 'Left out for a binary file, and once a reply holds 2 MiB of text. Download it instead.') content?: string;
  @Field(time()) created_at!: string;
  @Field(time()) updated_at!: string;
}

export class Skill extends SkillSummary {
  @Field(text(), 'SKILL.md.') content!: string;
  @Field(list(message(SkillFile))) files!: SkillFile[];
}

export const skillName = () => text({ min: 1, max: 100, trim: true, visible: true });
export const skillDescription = () => text({ max: 10_000 });
export const skillConfig = () => object({ maxBytes: 64 * 1024 });

export class SkillSettings extends InWorkspace {
  @Optional(skillDescription(), "The content's own by default.") description?: string;
  @Optional(text({ max: 8 * MIB }), 'SKILL.md.') content?: string;
  @Optional(skillConfig()) config?: JsonObject;
}

export class CreateSkill extends SkillSettings {
  @Field(skillName(), 'Unique in the workspace, whatever its letter case.') name!: string;
  @IdempotencyKey() idempotency_key?: string;
}

export const createSkill = call('createSkill', {
  summary: 'Create a skill',
  route: 'POST /workspaces/{workspace_id}/skills',
  who: 'member',
  creates: true,
  maxBodyBytes: UPLOAD_BYTES,
  input: CreateSkill,
  output: Skill,
  errors: ['skill_name_taken'],
});

export const listSkills = call('listSkills', {
  summary: "List a workspace's skills",
  route: 'GET /workspaces/{workspace_id}/skills',
  who: 'member',
  input: PagedInWorkspace,
  output: pageOf(SkillSummary),
});

export class SkillRef extends InWorkspace {
  @Field(id()) skill_id!: string;
}

export const getSkill = call('getSkill', {
  summary: 'Get a skill, with its content and files',
  route: 'GET /workspaces/{workspace_id}/skills/{skill_id}',
  who: 'member',
  input: SkillRef,
  output: Skill,
  errors: ['skill_not_found'],
});

export class UpdateSkill extends SkillSettings {
  @Field(id()) skill_id!: string;
  @Optional(skillName()) name?: string;
  @BaseRevision() base_revision?: number;
}

export const updateSkill = call('updateSkill', {
  summary: 'Change a skill that you created. Admins change any',
  route: 'PATCH /workspaces/{workspace_id}/skills/{skill_id}',
  who: 'member',
  maxBodyBytes: UPLOAD_BYTES,
  input: UpdateSkill,
  output: Skill,
  errors: ['skill_not_found', 'skill_name_taken', 'revision_stale'],
});

export const deleteSkill = call('deleteSkill', {
  summary: 'Delete a skill, which takes it from every agent',
  route: 'DELETE /workspaces/{workspace_id}/skills/{skill_id}',
  who: 'member',
  input: SkillRef,
  output: SkillSummary,
  errors: ['skill_not_found'],
});

export class PutSkillFile extends SkillRef {
  @Field(text({ min: 1, max: 1_024 }), 'Relative to the skill.') path!: string;
  @Optional(text({ max: 8 * MIB }), 'Give this or `data`.') content?: string;
  @Optional(bytes({ max: 8 * MIB }), 'For a binary file.') data?: string;
  @Optional(bool(), 'Kept as it is by default.') executable?: boolean;
  @Optional(bool(), 'Refuse to replace a file that has this path, however it is spelled.') only_new?: boolean;
  @BaseRevision() base_revision?: number;
}

export class SavedSkillFile extends SkillFile {
  @Field(int(), "The skill's revision after this change.") revision!: number;
}

export const putSkillFile = call('putSkillFile', {
  summary: "Add or replace one of a skill's files",
  route: 'PUT /workspaces/{workspace_id}/skills/{skill_id}/files',
  who: 'member',
  maxBodyBytes: UPLOAD_BYTES,
  uploads: 'data',
  input: PutSkillFile,
  output: SavedSkillFile,
  errors: ['skill_not_found', 'file_exists', 'revision_stale'],
});

export class SkillFileRef extends SkillRef {
  @Field(id()) file_id!: string;
}

export const getSkillFile = call('getSkillFile', {
  summary: "Download one of a skill's files",
  route: 'GET /workspaces/{workspace_id}/skills/{skill_id}/files/{file_id}',
  who: 'member',
  downloads: true,
  input: SkillFileRef,
  output: Download,
  errors: ['skill_not_found', 'file_not_found'],
});

export class DeleteSkillFile extends SkillFileRef {
  @BaseRevision() base_revision?: number;
}

export const deleteSkillFile = call('deleteSkillFile', {
  summary: "Delete one of a skill's files",
  route: 'DELETE /workspaces/{workspace_id}/skills/{skill_id}/files/{file_id}',
  who: 'member',
  input: DeleteSkillFile,
  output: SavedSkillFile,
  errors: ['skill_not_found', 'file_not_found', 'revision_stale'],
});

export const CONFLICT_CHOICES = ['fail', 'overwrite', 'rename', 'skip'] as const;

const GithubToken = () =>
  Optional(
    text({ max: 1_000, trim: true, pattern: { regex: /^[!-~]+$/, means: 'a token, with no spaces in it' } }),
    'Your token, for a URL in a private GitHub repository. It is used once, and not stored.',
  );

/** Takes one source: a URL, an upload, or a skill on a runtime. */
export class ImportSkill extends InWorkspace {
  @Optional(text({ min: 1, max: 2_000, trim: true }), 'On GitHub, ClawHub or skills.sh, or any archive or SKILL.md.') url?: string;
  @GithubToken() github_token?: string;
  @Optional(bytes({ max: 33 * MIB }), 'A zip, a tar.gz or a bare SKILL.md.') file?: string;
  @Optional(text({ max: 1_024 }), "The upload's name or path, which names a skill that has no name of its own.") file_name?: string;
  @Optional(id(), 'A runtime of yours, to copy `runtime_skill` from.') runtime_id?: string;
  @Optional(text({ min: 1, max: 200 })) runtime_skill?: string;
  @Optional(oneOf(CONFLICT_CHOICES), "If the name is taken; `fail` by default. Only a skill's creator may overwrite it.")
  on_conflict?: (typeof CONFLICT_CHOICES)[number];
  @IdempotencyKey() idempotency_key?: string;
}

export class SkillImport {
  @Field(oneOf(['created', 'updated', 'skipped'])) status!: 'created' | 'updated' | 'skipped';
  @Optional(text()) reason?: string;
  @Optional(message(SkillSummary)) skill?: SkillSummary;
  @Optional(message(SkillSummary), 'The one whose name clashed.') existing_skill?: SkillSummary;
}

export const importSkill = call('importSkill', {
  summary: 'Import a skill from a URL, an upload or a runtime',
  route: 'POST /workspaces/{workspace_id}/skill-imports',
  who: 'member',
  heavy: true,
  adds: true,
  maxBodyBytes: UPLOAD_BYTES,
  uploads: 'file',
  input: ImportSkill,
  output: SkillImport,
  errors: ['skill_name_taken', 'runtime_not_found', 'runtime_offline', 'runtime_failed'],
});

export class RefreshSkill extends SkillRef {
  @GithubToken() github_token?: string;
}

export const refreshSkill = call('refreshSkill', {
  summary: 'Fetch a skill again from its URL. It keeps its id, its name and its agents',
  route: 'POST /workspaces/{workspace_id}/skills/{skill_id}/refresh',
  who: 'member',
  heavy: true,
  input: RefreshSkill,
  output: Skill,
  errors: ['skill_not_found', 'skill_not_refreshable'],
});

export class SkillVersionRef extends InWorkspace {
  @Field(text({ pattern: { regex: /^[0-9a-f]{64}$/, means: 'a SHA-256 hash' } })) hash!: string;
}

export class PackedFile {
  @Field(text()) path!: string;
  @Field(bool()) executable!: boolean;
  @Field(bytes()) content!: string;
}

export class SkillVersion {
  @Field(text()) name!: string;
  @Field(text()) description!: string;
  @Field(list(message(PackedFile)), 'SKILL.md among them.') files!: PackedFile[];
}

export const getSkillVersion = call('getSkillVersion', {
  summary: 'Download a whole skill by its hash. A run can fetch only those it was given',
  route: 'GET /workspaces/{workspace_id}/skill-versions/{hash}',
  who: 'member',
  runToken: true,
  input: SkillVersionRef,
  output: SkillVersion,
  errors: ['skill_not_found'],
});

const AgentSkills = listOf(AgentSkill);

export class BindSkills extends AgentRef {
  @Field(skillIds()) skill_ids!: string[];
}

export const addAgentSkills = call('addAgentSkills', {
  summary: "Add skills to an agent. To replace its list, update the agent's `skill_ids`",
  route: 'POST /workspaces/{workspace_id}/agents/{agent_id}/skills',
  who: 'member',
  input: BindSkills,
  output: AgentSkills,
  errors: ['agent_not_found', 'skill_not_found'],
});

export class AgentSkillRef extends AgentRef {
  @Field(id()) skill_id!: string;
}

export class SwitchAgentSkill extends AgentSkillRef {
  @Field(bool()) enabled!: boolean;
}

export const switchAgentSkill = call('switchAgentSkill', {
  summary: "Enable or disable one of an agent's skills",
  route: 'PATCH /workspaces/{workspace_id}/agents/{agent_id}/skills/{skill_id}',
  who: 'member',
  input: SwitchAgentSkill,
  output: AgentSkills,
  errors: ['agent_not_found', 'skill_not_found'],
});

export const removeAgentSkill = call('removeAgentSkill', {
  summary: 'Take a skill from an agent',
  route: 'DELETE /workspaces/{workspace_id}/agents/{agent_id}/skills/{skill_id}',
  who: 'member',
  input: AgentSkillRef,
  output: AgentSkills,
  errors: ['agent_not_found', 'skill_not_found'],
});

export const { list: listSkillRevisions, diff: diffSkillRevisions, rollBack: rollBackSkill } = revisionOperations(call, {
  noun: 'Skill',
  texts: 'the description, config and files of a skill that you may change',
  path: '/workspaces/{workspace_id}/skills/{skill_id}',
  key: ['skill_id', Field(id())],
  who: 'member',
  output: Skill,
  errors: ['skill_not_found'],
});
