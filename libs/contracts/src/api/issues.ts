import { BaseRevision, CurrentRevision, IdempotencyKey, InWorkspace, listOf, PagedInWorkspace, pageOf } from '../common.js';
import {
  ASSIGNEE_TYPES,
  ISSUE_SORTS,
  ISSUE_STATUSES,
  TRIGGER_STATUSES,
  type AssigneeType,
  type IssueSort,
  type IssueStatus,
  type TriggerStatus,
} from '../issue-states.js';
import { operationsOf } from '../operation.js';
import { bool, Field, id, int, list, message, Nullable, oneOf, Optional, reference, text, time } from '../schema/index.js';
import { PRIORITIES, WAIT_REASONS, type Priority, type WaitReason } from '../task-states.js';
import { revisionOperations } from '../text-revisions.js';
import { repositoryRef, repositoryUrl } from './repositories.js';
import { Task } from './tasks.js';

const { call } = operationsOf('collab', 'Issues');

export const MAX_PROSE = 100_000;

export const IssueKey = () => Field(text({ min: 1, max: 36, trim: true }), "The issue's id, or its key, such as ACM-12.");

export class Issue {
  @Field(id()) id!: string;
  @Field(id()) workspace_id!: string;
  @Field(int()) number!: number;
  @Field(text(), "Its key: the workspace's issue prefix and its number.") identifier!: string;
  @Field(text()) title!: string;
  @Field(text(), 'Markdown.') description!: string;
  @Field(oneOf(ISSUE_STATUSES)) status!: IssueStatus;
  @Field(oneOf(PRIORITIES)) priority!: Priority;
  @Nullable(oneOf(ASSIGNEE_TYPES)) assignee_type!: AssigneeType | null;
  @Nullable(id()) assignee_id!: string | null;
  @Nullable(text()) assignee_name!: string | null;
  @Nullable(text()) assignee_avatar_url!: string | null;
  @Field(oneOf(['member', 'agent'])) creator_type!: 'member' | 'agent';
  @Field(id()) creator_id!: string;
  @Field(text()) creator_name!: string;
  @Nullable(id()) parent_issue_id!: string | null;
  @Nullable(text(), 'Checked out before the tool starts.') repository_url!: string | null;
  @Nullable(text(), "Null for the repository's default branch.") repository_ref!: string | null;
  @Optional(list(text()), 'Only for a run. These fields wait to be accepted, and show what was last accepted, if anything.')
  withheld?: string[];
  @Field(bool(), 'Its creator and admins may. Every member may edit it.') can_delete!: boolean;
  @CurrentRevision() revision!: number;
  @Field(time()) created_at!: string;
  @Field(time(), 'A new comment moves it too.') updated_at!: string;
}

export class TriggerOutcome {
  @Field(oneOf(['agent', 'squad'])) target_type!: 'agent' | 'squad';
  @Field(id()) target_id!: string;
  @Optional(text(), 'Left out with `invocation_not_allowed`.') target_name?: string;
  @Field(oneOf(Object.keys(TRIGGER_STATUSES)), '`queued`, `coalesced` and `deferred` lead to a run. The others say why there is none.')
  status!: TriggerStatus;
  @Optional(oneOf(Object.keys(WAIT_REASONS)), 'Why its new task cannot start yet.') wait_reason?: WaitReason;
  @Optional(id(), 'The task that takes it up.') task_id?: string;
}

export class SavedIssue extends Issue {
  @Field(list(message(TriggerOutcome)), 'Empty if the change called on no agent.') trigger_outcomes!: TriggerOutcome[];
}

export class IssueSettings extends InWorkspace {
  @Optional(text({ max: MAX_PROSE }), 'Markdown. Mentions in it start nobody.') description?: string;
  @Optional(oneOf(ISSUE_STATUSES), '`todo` by default.') status?: IssueStatus;
  @Optional(oneOf(PRIORITIES), '`none` by default.') priority?: Priority;
  @Optional(oneOf([...ASSIGNEE_TYPES, 'none']), 'Goes with `assignee_id`. `none` unassigns.')
  assignee_type?: AssigneeType | 'none';
  @Optional(id()) assignee_id?: string;
  @Optional(reference(text({ max: 36, trim: true })), 'An id or a key. Empty for none.') parent_issue_id?: string;
  @Optional(reference(repositoryUrl(0)), "One of the workspace's repositories. Empty for none.") repository_url?: string;
  @Optional(repositoryRef(), 'Empty for the default branch.') repository_ref?: string;
  @Optional(bool(), 'Make the change without starting a run.') no_start?: boolean;
}

const title = () => text({ min: 1, max: 500, trim: true, visible: true });

const ASSIGNMENT_ERRORS = [
  'issue_not_found',
  'member_not_found',
  'agent_not_found',
  'squad_not_found',
  'invocation_not_allowed',
  'agent_archived',
  'agent_unbound',
] as const;

export class CreateIssue extends IssueSettings {
  @Field(title()) title!: string;
  @IdempotencyKey() idempotency_key?: string;
}

export const createIssue = call('createIssue', {
  summary: 'Create an issue. Assigning an agent or a squad starts a run, unless the issue is in backlog',
  route: 'POST /workspaces/{workspace_id}/issues',
  who: 'member',
  runToken: true,
  creates: true,
  input: CreateIssue,
  output: SavedIssue,
  errors: [...ASSIGNMENT_ERRORS, 'repository_not_found'],
});

export class UpdateIssue extends IssueSettings {
  @IssueKey() issue_id!: string;
  @Optional(title()) title?: string;
  @BaseRevision() base_revision?: number;
}

export const updateIssue = call('updateIssue', {
  summary: 'Change an issue. A new agent or squad as assignee starts a run, and so does leaving backlog. No run is stopped',
  route: 'PATCH /workspaces/{workspace_id}/issues/{issue_id}',
  who: 'member',
  runToken: true,
  input: UpdateIssue,
  output: SavedIssue,
  errors: [...ASSIGNMENT_ERRORS, 'repository_not_found', 'revision_stale'],
});

export class IssueRef extends InWorkspace {
  @IssueKey() issue_id!: string;
}

export const getIssue = call('getIssue', {
  summary: 'Get an issue',
  route: 'GET /workspaces/{workspace_id}/issues/{issue_id}',
  who: 'member',
  runToken: true,
  input: IssueRef,
  output: Issue,
  errors: ['issue_not_found'],
});

export class ListIssues extends PagedInWorkspace {
  @Optional(oneOf(ISSUE_STATUSES)) status?: IssueStatus;
  @Optional(bool(), 'True leaves out `done` and `cancelled`; false gives only those.') open?: boolean;
  @Optional(oneOf(PRIORITIES)) priority?: Priority;
  @Optional(id(), 'A member, an agent or a squad.') assignee_id?: string;
  @Optional(id()) creator_id?: string;
  @Optional(id()) parent_issue_id?: string;
  @Optional(text({ max: 200, trim: true }), 'A key, or words that the title or description holds, in any letter case.')
  search?: string;
  @Optional(oneOf(ISSUE_SORTS), '`created_at` by default.') sort?: IssueSort;
  @Optional(oneOf(['asc', 'desc']), '`asc` for title and status, and otherwise `desc`.') direction?: 'asc' | 'desc';
  @Optional(int(), 'Passes over this many. A cursor takes its place.') offset?: number;
}

export class IssuePage extends pageOf(Issue) {
  @Field(int(), 'How many match, on all pages.') total!: number;
}

export const listIssues = call('listIssues', {
  summary: "List or search a workspace's issues",
  route: 'GET /workspaces/{workspace_id}/issues',
  who: 'member',
  runToken: true,
  input: ListIssues,
  output: IssuePage,
});

export const deleteIssue = call('deleteIssue', {
  summary: 'Delete an issue that you created, with its comments, and cancel its tasks. Admins delete any',
  route: 'DELETE /workspaces/{workspace_id}/issues/{issue_id}',
  who: 'member',
  input: IssueRef,
  output: Issue,
  errors: ['issue_not_found'],
});

export class IssueRun extends Task {
  @Field(text()) agent_name!: string;
  @Field(text()) agent_avatar_url!: string;
  @Field(text()) originator_name!: string;
  @Field(bool(), "Its originator and the agent's managers may, until it has ended.") can_cancel!: boolean;
  @Field(bool(), 'Whoever may run the agent may, once it has ended.') can_retry!: boolean;
}

export class ListIssueRuns extends PagedInWorkspace {
  @IssueKey() issue_id!: string;
}

export const listIssueRuns = call('listIssueRuns', {
  summary: "List an issue's tasks, newest first. A run token gets those of its own conversation",
  route: 'GET /workspaces/{workspace_id}/issues/{issue_id}/runs',
  who: 'member',
  runToken: true,
  input: ListIssueRuns,
  output: pageOf(IssueRun),
  errors: ['issue_not_found'],
});

export class RerunIssue extends IssueRef {
  @IdempotencyKey() idempotency_key?: string;
}

export const rerunIssue = call('rerunIssue', {
  summary: "Have an issue's assignee start again, in a new directory and a new session",
  route: 'POST /workspaces/{workspace_id}/issues/{issue_id}/rerun',
  who: 'member',
  creates: true,
  input: RerunIssue,
  output: Task,
  errors: [...ASSIGNMENT_ERRORS, 'issue_unassigned', 'task_unfinished'],
});

export class Assignee {
  @Field(oneOf(ASSIGNEE_TYPES)) type!: AssigneeType;
  @Field(id()) id!: string;
  @Field(text()) name!: string;
  @Field(text(), 'Empty if it has none.') avatar_url!: string;
  @Field(text(), 'The Markdown that mentions it in a comment.') mention!: string;
  @Optional(oneOf(Object.keys(WAIT_REASONS)), "Why a new task for the agent, or for the squad's leader, would wait.")
  wait_reason?: WaitReason;
}

export const listAssignees = call('listAssignees', {
  summary: 'List whom you can assign and mention: the members, and the agents and squads that you may run',
  route: 'GET /workspaces/{workspace_id}/assignees',
  who: 'member',
  runToken: true,
  input: InWorkspace,
  output: listOf(Assignee),
});

export const { list: listIssueRevisions, diff: diffIssueRevisions, rollBack: rollBackIssue } = revisionOperations(call, {
  noun: 'Issue',
  texts: "an issue's title and description",
  path: '/workspaces/{workspace_id}/issues/{issue_id}',
  key: ['issue_id', IssueKey()],
  who: 'member',
  output: Issue,
  errors: ['issue_not_found'],
});
