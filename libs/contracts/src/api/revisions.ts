import { PagedInWorkspace, pageOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { Field, id, int, list, Nullable, Optional, text, time } from '../schema/index.js';
import { TextDiff } from '../text-revisions.js';
import { Agent, AgentRef } from './agent-shapes.js';

const { call } = operationsOf('agent-config', 'Revisions');

export class Revision {
  @Field(id()) agent_id!: string;
  @Field(int()) revision!: number;
  @Field(list(text()), 'What it changed. Empty for the first.') changed!: string[];
  @Nullable(id(), 'Null when Retinue made the change.') author_id!: string | null;
  @Field(time()) created_at!: string;
}

export class ListRevisions extends PagedInWorkspace {
  @Field(id()) agent_id!: string;
}

export const listRevisions = call('listRevisions', {
  summary: 'List the revisions of an agent you manage, newest first',
  route: 'GET /workspaces/{workspace_id}/agents/{agent_id}/revisions',
  who: 'member',
  input: ListRevisions,
  output: pageOf(Revision),
  errors: ['agent_not_found'],
});

export class RevisionRef extends AgentRef {
  @Field(int({ min: 1 })) revision!: number;
}

export class DiffRevisions extends RevisionRef {
  @Optional(int({ min: 1 }), 'The latest by default.') to?: number;
}

export class RevisionDiff extends TextDiff {
  @Field(list(text()), 'What changed in between that revisions do not hold, such as variables and Access.')
  also_changed!: string[];
}

export const diffRevisions = call('diffRevisions', {
  summary: 'Compare two revisions of an agent you manage',
  route: 'GET /workspaces/{workspace_id}/agents/{agent_id}/revisions/{revision}/diff',
  who: 'member',
  input: DiffRevisions,
  output: RevisionDiff,
  errors: ['agent_not_found', 'revision_not_found'],
});

export const rollBackAgent = call('rollBackAgent', {
  summary: "Save an earlier revision's settings as a new one. Variables, MCP servers and Access stay as they are",
  route: 'POST /workspaces/{workspace_id}/agents/{agent_id}/revisions/{revision}/rollback',
  who: 'member',
  input: RevisionRef,
  output: Agent,
  errors: ['agent_not_found', 'revision_not_found', 'revision_stale', 'agent_name_taken', 'runtime_not_found', 'runtime_private'],
});
