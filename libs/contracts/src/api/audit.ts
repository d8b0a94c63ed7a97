import { PagedInWorkspace, pageOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { Field, id, int, Nullable, object, oneOf, Optional, text, time, type JsonObject } from '../schema/index.js';

const { call } = operationsOf('audit', 'Audit');

export const ACTOR_TYPES = ['user', 'agent', 'system'] as const;
export type ActorType = (typeof ACTOR_TYPES)[number];

export class AuditRecord {
  @Field(id()) id!: string;
  @Field(id()) workspace_id!: string;
  @Field(int({ max: Number.MAX_SAFE_INTEGER }), 'From 1 in each workspace, with no gaps.') seq!: number;
  @Field(text(), 'Such as `agent.created`.') action!: string;
  @Field(oneOf(ACTOR_TYPES)) actor_type!: ActorType;
  @Nullable(id()) actor_id!: string | null;
  @Nullable(id(), 'The run that acted, when an agent did.') run_id!: string | null;
  @Nullable(id(), 'The person that run was for.') originator_id!: string | null;
  @Nullable(id(), 'The agent concerned, if any.') agent_id!: string | null;
  @Field(object(), 'Ids and names, never secret values.') details!: JsonObject;
  @Field(text(), 'Keyed hash of this record and the one before.') hash!: string;
  @Field(time()) created_at!: string;
}

export class ListAudit extends PagedInWorkspace {
  @Optional(id()) agent_id?: string;
  @Optional(id()) actor_id?: string;
  @Optional(text({ min: 1, max: 100 }), 'An action, or a family of them such as `agent`.') action?: string;
  @Optional(time()) since?: string;
}

export const listAudit = call('listAudit', {
  summary: 'Read the audit log, newest first',
  route: 'GET /workspaces/{workspace_id}/audit',
  who: 'admin',
  input: ListAudit,
  output: pageOf(AuditRecord),
});
