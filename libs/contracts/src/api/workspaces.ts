import { ROLES, type Role } from '../actors.js';
import { BaseRevision, Can, CurrentRevision, Empty, IdempotencyKey, InWorkspace, listOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { Field, id, int, oneOf, Optional, text, time } from '../schema/index.js';
import { revisionOperations } from '../text-revisions.js';
import { NETWORKS, type Network } from './sandbox-shapes.js';

const { call } = operationsOf('access', 'Workspaces');

const WORKSPACE_ACTIONS = ['administer', 'own'] as const;

export class Workspace {
  @Field(id()) id!: string;
  @Field(text()) name!: string;
  @Field(text()) slug!: string;
  @Field(text()) issue_prefix!: string;
  @Field(text()) description!: string;
  @Field(text(), 'Given to every run.') context!: string;
  @Field(int(), 'How many times in a row one agent may start another.') max_chain_links!: number;
  @Field(int(), 'How many runs one action of a person may lead to.') max_chain_runs!: number;
  @Field(oneOf(NETWORKS), 'With `restricted`, every run is restricted, whatever its agent says.') network!: Network;
  @Field(oneOf(ROLES), 'Your role there.') role!: Role;
  @CurrentRevision() revision!: number;
  @Field(time()) created_at!: string;
  @Field(time()) updated_at!: string;
  @Can(WORKSPACE_ACTIONS, '`administer` covers settings, members, shared MCP servers and the audit log; `own`, the owner role and deleting.')
  can?: (typeof WORKSPACE_ACTIONS)[number][];
}

const name = text({ min: 1, max: 100, trim: true });
const issuePrefix = text({ pattern: { regex: /^[A-Z0-9]{1,10}$/, means: 'up to 10 capitals or digits' } });
const description = text({ max: 1_000 });
const context = text({ max: 100_000 });
const slug = text({
  max: 32,
  pattern: { regex: /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/, means: 'lower-case letters, digits and inner hyphens' },
});

export class CreateWorkspace {
  @Field(name) name!: string;
  @Optional(slug, 'Permanent. Made from the name by default.') slug?: string;
  @Optional(issuePrefix) issue_prefix?: string;
  @Optional(description) description?: string;
  @Optional(context, 'Given to every run.') context?: string;
  @IdempotencyKey() idempotency_key?: string;
}

export const createWorkspace = call('createWorkspace', {
  summary: 'Create a workspace that you own',
  route: 'POST /workspaces',
  who: 'person',
  creates: true,
  input: CreateWorkspace,
  output: Workspace,
  errors: ['workspace_slug_taken'],
});

export const listWorkspaces = call('listWorkspaces', {
  summary: 'List your workspaces',
  route: 'GET /workspaces',
  who: 'person',
  input: Empty,
  output: listOf(Workspace),
});

export const getWorkspace = call('getWorkspace', {
  summary: 'Get a workspace',
  route: 'GET /workspaces/{workspace_id}',
  who: 'member',
  input: InWorkspace,
  output: Workspace,
});

export class UpdateWorkspace extends InWorkspace {
  @Optional(name) name?: string;
  @Optional(issuePrefix) issue_prefix?: string;
  @Optional(description) description?: string;
  @Optional(context) context?: string;
  @Optional(int({ max: 100 }), '10 at first.') max_chain_links?: number;
  @Optional(int({ min: 1, max: 1_000 }), '50 at first.') max_chain_runs?: number;
  @Optional(oneOf(NETWORKS), '`restricted` requires that of every agent. `internet`, as at first, lets each choose.') network?: Network;
  @BaseRevision() base_revision?: number;
}

export const updateWorkspace = call('updateWorkspace', {
  summary: "Change a workspace's settings",
  route: 'PATCH /workspaces/{workspace_id}',
  who: 'admin',
  input: UpdateWorkspace,
  output: Workspace,
  errors: ['revision_stale'],
});

export class DeleteWorkspace extends InWorkspace {
  @Field(text({ max: 64 }), "The workspace's slug, to show that you mean it.") confirm!: string;
}

export const deleteWorkspace = call('deleteWorkspace', {
  summary: 'Delete a workspace that you own, with its agents, skills, MCP servers and tasks. This cannot be undone',
  route: 'DELETE /workspaces/{workspace_id}',
  who: 'admin',
  input: DeleteWorkspace,
  output: Workspace,
});

export const { list: listWorkspaceRevisions, diff: diffWorkspaceRevisions, rollBack: rollBackWorkspace } = revisionOperations(call, {
  noun: 'Workspace',
  texts: "a workspace's description and context",
  path: '/workspaces/{workspace_id}',
  who: 'admin',
  output: Workspace,
  errors: [],
});
