import { BaseRevision, CurrentRevision, IdempotencyKey, InWorkspace, PagedInWorkspace, pageOf } from '../common.js';
import { SQUAD_OUTCOMES, type SquadOutcome } from '../issue-states.js';
import { operationsOf } from '../operation.js';
import { bool, Field, id, list, message, Nullable, oneOf, Optional, text, time } from '../schema/index.js';
import { revisionOperations } from '../text-revisions.js';
import { IssueKey, IssueRef } from './issues.js';

const { call } = operationsOf('collab', 'Squads');

export const MAX_SQUAD_MEMBERS = 100;

const memberType = () => oneOf(['agent', 'member']);
const name = () => text({ min: 1, max: 100, trim: true, visible: true });
const role = () => text({ max: 500, trim: true });

export class SquadMember {
  @Field(memberType()) member_type!: 'agent' | 'member';
  @Field(id()) member_id!: string;
  @Field(text()) name!: string;
  @Field(text(), 'Empty if it has none.') avatar_url!: string;
  @Field(text(), 'Tells the leader what to give this member.') role!: string;
  @Field(bool(), "An archived agent is left out of the leader's roster.") archived!: boolean;
}

export class Squad {
  @Field(id()) id!: string;
  @Field(id()) workspace_id!: string;
  @Field(text()) name!: string;
  @Field(text(), "For people. It is not part of the leader's prompt.") description!: string;
  @Field(text(), 'Given to the leader.') instructions!: string;
  @Field(text(), '`emoji:<character>`, or empty.') avatar_url!: string;
  @Field(id(), 'An agent, and always a member.') leader_id!: string;
  @Field(text()) leader_name!: string;
  @Field(list(message(SquadMember))) members!: SquadMember[];
  @Field(id()) creator_id!: string;
  @Field(bool(), 'Its creator and admins may.') can_edit!: boolean;
  @Field(bool(), 'You may run its leader, and so assign and mention the squad.') can_run!: boolean;
  @Nullable(time()) archived_at!: string | null;
  @CurrentRevision() revision!: number;
  @Field(time()) created_at!: string;
  @Field(time()) updated_at!: string;
}

class SquadSettings extends InWorkspace {
  @Optional(text({ max: 1_000 })) description?: string;
  @Optional(text({ max: 20_000 }), 'Given to the leader.') instructions?: string;
  @Optional(text({ max: 40, pattern: { regex: /^(emoji:\S+)?$/, means: 'empty, or "emoji:" and an emoji' } }))
  avatar_url?: string;
}

const AGENT_ERRORS = ['agent_not_found', 'agent_archived'] as const;

export class CreateSquad extends SquadSettings {
  @Field(name(), 'It need not be unique.') name!: string;
  @Field(id(), 'An agent that you may run. Admins choose any.') leader_id!: string;
  @IdempotencyKey() idempotency_key?: string;
}

export const createSquad = call('createSquad', {
  summary: 'Create a squad. It gives nobody Access to its agents',
  route: 'POST /workspaces/{workspace_id}/squads',
  who: 'member',
  creates: true,
  input: CreateSquad,
  output: Squad,
  errors: [...AGENT_ERRORS],
});

export const listSquads = call('listSquads', {
  summary: "List a workspace's squads, oldest first",
  route: 'GET /workspaces/{workspace_id}/squads',
  who: 'member',
  runToken: true,
  input: PagedInWorkspace,
  output: pageOf(Squad),
});

export class SquadRef extends InWorkspace {
  @Field(id()) squad_id!: string;
}

export const getSquad = call('getSquad', {
  summary: 'Get a squad, with its members',
  route: 'GET /workspaces/{workspace_id}/squads/{squad_id}',
  who: 'member',
  runToken: true,
  input: SquadRef,
  output: Squad,
  errors: ['squad_not_found'],
});

export class UpdateSquad extends SquadSettings {
  @Field(id()) squad_id!: string;
  @Optional(name()) name?: string;
  @Optional(id(), 'It joins the squad, and the former leader stays as a member.') leader_id?: string;
  @BaseRevision() base_revision?: number;
}

export const updateSquad = call('updateSquad', {
  summary: 'Change a squad that you created. Admins change any',
  route: 'PATCH /workspaces/{workspace_id}/squads/{squad_id}',
  who: 'member',
  input: UpdateSquad,
  output: Squad,
  errors: ['squad_not_found', 'revision_stale', ...AGENT_ERRORS],
});

export const archiveSquad = call('archiveSquad', {
  summary: 'Archive a squad for good, and assign its issues to its leader',
  route: 'DELETE /workspaces/{workspace_id}/squads/{squad_id}',
  who: 'member',
  input: SquadRef,
  output: Squad,
  errors: ['squad_not_found'],
});

export class SquadMemberRef extends SquadRef {
  @Field(id(), "An agent's id, or a person's.") member_id!: string;
}

export class AddSquadMember extends SquadMemberRef {
  @Optional(memberType(), '`agent` by default.') member_type?: 'agent' | 'member';
  @Optional(role(), 'Tells the leader what to give this member.') role?: string;
}

export const addSquadMember = call('addSquadMember', {
  summary: 'Add a person, or an agent that you may run. Admins add any agent',
  route: 'PUT /workspaces/{workspace_id}/squads/{squad_id}/members/{member_id}',
  who: 'member',
  input: AddSquadMember,
  output: Squad,
  errors: ['squad_not_found', 'member_not_found', ...AGENT_ERRORS],
});

export class SetSquadRole extends SquadMemberRef {
  @Field(role()) role!: string;
}

export const setSquadRole = call('setSquadRole', {
  summary: "Change a squad member's role note",
  route: 'PATCH /workspaces/{workspace_id}/squads/{squad_id}/members/{member_id}',
  who: 'member',
  input: SetSquadRole,
  output: Squad,
  errors: ['squad_not_found', 'member_not_found'],
});

export const removeSquadMember = call('removeSquadMember', {
  summary: 'Take someone out of a squad. Its leader must be replaced first',
  route: 'DELETE /workspaces/{workspace_id}/squads/{squad_id}/members/{member_id}',
  who: 'member',
  input: SquadMemberRef,
  output: Squad,
  errors: ['squad_not_found', 'member_not_found', 'squad_needs_leader'],
});

export class SquadActivity {
  @Field(id(), "The leader's task.") task_id!: string;
  @Field(id()) issue_id!: string;
  @Field(id()) squad_id!: string;
  @Field(text()) squad_name!: string;
  @Field(oneOf(SQUAD_OUTCOMES)) outcome!: SquadOutcome;
  @Field(text()) reason!: string;
  @Field(time()) created_at!: string;
}

export class RecordSquadActivity extends IssueRef {
  @Field(oneOf(SQUAD_OUTCOMES), "After `no_action` the leader's final output is not posted.") outcome!: SquadOutcome;
  @Optional(text({ max: 2_000 })) reason?: string;
}

export const recordSquadActivity = call('recordSquadActivity', {
  summary: "Record what a squad's leader decided in this turn. Only for the token of its run on the issue",
  route: 'POST /workspaces/{workspace_id}/issues/{issue_id}/squad-activity',
  who: 'member',
  runToken: true,
  input: RecordSquadActivity,
  output: SquadActivity,
  errors: ['issue_not_found'],
});

export class ListSquadActivity extends PagedInWorkspace {
  @IssueKey() issue_id!: string;
}

export const listSquadActivity = call('listSquadActivity', {
  summary: 'List what squad leaders decided on an issue, newest first',
  route: 'GET /workspaces/{workspace_id}/issues/{issue_id}/squad-activity',
  who: 'member',
  runToken: true,
  input: ListSquadActivity,
  output: pageOf(SquadActivity),
  errors: ['issue_not_found'],
});

export const { list: listSquadRevisions, diff: diffSquadRevisions, rollBack: rollBackSquad } = revisionOperations(call, {
  noun: 'Squad',
  texts: 'the description and instructions of a squad that you may change',
  path: '/workspaces/{workspace_id}/squads/{squad_id}',
  key: ['squad_id', Field(id())],
  who: 'member',
  output: Squad,
  errors: ['squad_not_found'],
});
