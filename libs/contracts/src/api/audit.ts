import { InWorkspace, PagedInWorkspace, pageOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { bool, Field, id, int, Nullable, object, oneOf, Optional, text, time, type JsonObject } from '../schema/index.js';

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
  @Optional(object(), 'By id, the names of the people and things that the record mentions. The hash does not cover them.')
  names?: JsonObject;
  @Field(text(), 'Keyed hash of this record and the one before.') hash!: string;
  @Field(time()) created_at!: string;
}

export class ListAudit extends PagedInWorkspace {
  @Optional(id()) agent_id?: string;
  @Optional(id()) actor_id?: string;
  @Optional(text({ min: 1, max: 100 }), 'An action, or a family of them such as `agent`.') action?: string;
  @Optional(time()) since?: string;
  @Optional(bool(), 'For an export.') oldest_first?: boolean;
}

export const listAudit = call('listAudit', {
  summary: 'Read the audit log, newest first',
  route: 'GET /workspaces/{workspace_id}/audit',
  who: 'admin',
  input: ListAudit,
  output: pageOf(AuditRecord),
});

export class VerifyAudit extends InWorkspace {
  @Optional(int({ max: Number.MAX_SAFE_INTEGER }), 'Go on after this `seq`: the `checked` of the last reply.') after?: number;
}

export class AuditVerification {
  @Field(bool(), 'No fault was found up to `checked`.') valid!: boolean;
  @Field(bool(), 'False if a long log needs another call.') complete!: boolean;
  @Field(int({ max: Number.MAX_SAFE_INTEGER }), 'The `seq` of the last sound record.') checked!: number;
  @Field(text(), "That record's hash. Keep it elsewhere, to notice the whole log being put back to an older state.") hash!: string;
  @Optional(text()) problem?: string;
}

export const verifyAudit = call('verifyAudit', {
  summary: "Check the audit log's hash chain for edited, removed or reordered records",
  route: 'GET /workspaces/{workspace_id}/audit/verification',
  who: 'admin',
  heavy: true,
  input: VerifyAudit,
  output: AuditVerification,
});
