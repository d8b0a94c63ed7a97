import { Can, IdempotencyKey, InWorkspace, PagedInWorkspace, pageOf } from '../common.js';
import { operationsOf } from '../operation.js';
import {
  bool,
  Field,
  id, idStart,
  int,
  list,
  message,
  Nullable,
  object,
  oneOf,
  Optional,
  text,
  time,
  type JsonObject,
} from '../schema/index.js';
import {
  FAILURE_REASONS,
  PRIORITIES,
  TASK_STATUSES,
  WAIT_REASONS,
  type FailureReason,
  type Priority,
  type TaskStatus,
  type WaitReason,
} from '../task-states.js';
import { AgentRef } from './agent-shapes.js';
import { Cap, Spent } from './budget-shapes.js';
import { PassedOver } from './fallback-shapes.js';
import { repositoryRef, repositoryUrl } from './repositories.js';
import { ISOLATIONS, type Isolation } from './runtimes.js';
import { SandboxPolicy } from './sandbox-shapes.js';
import { Usage } from './usage.js';

const { call, stream } = operationsOf('run-scheduler', 'Tasks');

export class SkillHash {
  @Field(text()) name!: string;
  @Field(text()) hash!: string;
}

/** What a run was given, by name: never a value. */
export const MAX_INHERITED_SERVERS = 1_000;

export class Receipt {
  @Field(int()) agent_revision!: number;
  @Field(text()) provider!: string;
  @Field(text()) model!: string;
  @Field(list(message(SkillHash))) skills!: SkillHash[];
  @Field(list(text()), 'Those that it was given, and then those that it inherited.') mcp_servers!: string[];
  @Optional(list(text()), "Those of `mcp_servers` that came from the tool's own configuration, and not from Retinue.")
  inherited_mcp_servers?: string[];
  @Field(list(text())) variables!: string[];
  @Field(id()) originator_id!: string;
  @Optional(text(), 'Where it ran, as that was called at the time.') runtime_name?: string;
  @Optional(list(message(PassedOver)), "For a run on a fallback: the agent's earlier runtimes, and why each did not get it.")
  passed_over?: PassedOver[];
  @Optional(list(message(Cap)), 'The budgets over it, as they stood at pick-up.') caps?: Cap[];
  @Optional(text(), 'Added by the daemon when the tool starts.') tool_version?: string;
  @Optional(oneOf(ISOLATIONS), 'Added by the daemon when the tool starts.') isolation?: Isolation;
  @Optional(message(SandboxPolicy), 'What it could reach.') sandbox?: SandboxPolicy;
  @Optional(bool(), "The tool's process was still alive from the conversation's last run.") warm?: boolean;
}

export class Task {
  @Field(id()) id!: string;
  @Field(id()) workspace_id!: string;
  @Field(id()) agent_id!: string;
  @Nullable(id(), 'Null for a task that was cancelled because its agent lost its runtime.') runtime_id!: string | null;
  @Field(id()) conversation_id!: string;
  @Field(id(), 'The person the run is for.') originator_id!: string;
  @Field(oneOf(['direct', 'comment', 'chat']), 'A one-off run and an assignment are both `direct`.')
  kind!: 'direct' | 'comment' | 'chat';
  @Nullable(id()) issue_id!: string | null;
  @Optional(id()) chat_session_id?: string | null;
  @Optional(id(), 'The comment that started it.') trigger_comment_id?: string | null;
  @Field(oneOf(TASK_STATUSES)) status!: TaskStatus;
  @Optional(oneOf(Object.keys(WAIT_REASONS)), 'Why it has not been picked up yet.') wait_reason?: WaitReason | null;
  @Field(int(), 'From 0 (none) to 4 (urgent).') priority!: number;
  @Field(int()) attempt!: number;
  @Field(int(), 'How many attempts are made automatically.') max_attempts!: number;
  @Optional(id(), 'The task that this one retries.') parent_task_id?: string | null;
  @Optional(id(), 'The task that retries this one automatically.') retry_task_id?: string | null;
  @Field(text(), "The start of the prompt or message, or the issue's key and title.") trigger_summary!: string;
  @Nullable(text(), "The agent's final answer.") result!: string | null;
  @Nullable(text()) error!: string | null;
  @Optional(oneOf(FAILURE_REASONS)) failure_reason?: FailureReason | null;
  @Optional(text(), "On the runtime's machine.") work_dir?: string | null;
  @Optional(text(), "The branch of its conversation's checkouts. Present once picked up.") branch_name?: string | null;
  @Optional(list(message(Usage))) usage?: Usage[] | null;
  @Optional(message(Spent), 'Its usage, as budgets count it.') spent?: Spent | null;
  @Optional(message(Receipt), "Present once picked up, for its originator and the agent's managers.") receipt?: Receipt | null;
  @Field(time()) created_at!: string;
  @Nullable(time()) dispatched_at!: string | null;
  @Nullable(time()) started_at!: string | null;
  @Nullable(time()) completed_at!: string | null;
  @Optional(time(), "When its transcript was deleted, under the operator's retention. Its result stays.")
  transcript_expired_at?: string | null;
  @Optional(bool(), "It is the Agent Builder's, whose agent is hidden.") is_builder?: boolean;
  @Can(['cancel'], 'Retrying takes `run` on its agent.') can?: 'cancel'[];
}

export const MESSAGE_TYPES = ['text', 'thinking', 'tool_use', 'tool_result', 'error'] as const;

export class MessageBody {
  @Field(oneOf(MESSAGE_TYPES), 'Text arrives in pieces as it is generated: join neighbours.')
  type!: (typeof MESSAGE_TYPES)[number];
  @Optional(text({ max: 200 })) tool?: string;
  @Optional(text({ max: 200 }), 'Pairs a tool call with its result.') call_id?: string;
  @Optional(text()) content?: string;
  @Optional(object()) input?: JsonObject;
  @Optional(text()) output?: string;
  @Optional(bool(), 'The tool call failed.') is_error?: boolean;
  @Optional(bool(), 'The message was cut at 256 KiB.') truncated?: boolean;
}

export class RunMessage extends MessageBody {
  @Field(id()) task_id!: string;
  @Optional(id()) issue_id?: string | null;
  @Field(int(), 'From 1, with no gaps.') seq!: number;
  @Field(time()) created_at!: string;
}

export class RunAgent extends AgentRef {
  @Field(text({ min: 1, max: 500_000 })) prompt!: string;
  @Optional(text({ min: 1, max: 200 }), "Your runs of this agent under one key take turns, and share a directory and the tool's session.")
  conversation?: string;
  @Optional(oneOf(PRIORITIES), '`medium` by default.') priority?: Priority;
  @Optional(repositoryUrl(), "One of the workspace's repositories, checked out before the tool starts. A conversation keeps it.")
  repository_url?: string;
  @Optional(repositoryRef(), 'The default branch by default.') repository_ref?: string;
  @IdempotencyKey() idempotency_key?: string;
}

export const runAgent = call('runAgent', {
  summary: 'Give an agent a task',
  route: 'POST /workspaces/{workspace_id}/agents/{agent_id}/runs',
  who: 'member',
  creates: true,
  input: RunAgent,
  output: Task,
  errors: ['agent_not_found', 'invocation_not_allowed', 'agent_archived', 'agent_unbound', 'repository_not_found'],
});

export class TaskRef extends InWorkspace {
  @Field(id()) task_id!: string;
}

export class GetTask extends InWorkspace {
  @Field(idStart(), "The task's id, or the start of it.") task_id!: string;
}

export const getTask = call('getTask', {
  summary: 'Get a task',
  route: 'GET /workspaces/{workspace_id}/tasks/{task_id}',
  who: 'member',
  runToken: true,
  input: GetTask,
  output: Task,
  errors: ['task_not_found'],
});

export class PastTurn {
  @Field(text()) prompt!: string;
  @Nullable(text(), 'Null for a run that gave no answer.') result!: string | null;
}

export class Recap {
  @Field(list(message(PastTurn)), 'Oldest first: the first turn, and as many of the latest as fit in 100,000 characters.')
  turns!: PastTurn[];
  @Field(int(), 'How many turns after the first are left out.') omitted!: number;
  @Optional(text(), 'For an automatic retry: the last 20,000 characters of what the attempts before it said and did.')
  earlier_attempts?: string;
}

export const getRecap = call('getRecap', {
  summary: "Read what was asked and answered before a task in its conversation. A tool's new session is told this",
  route: 'GET /workspaces/{workspace_id}/tasks/{task_id}/recap',
  who: 'member',
  runToken: true,
  input: TaskRef,
  output: Recap,
  errors: ['task_not_found'],
});

export class ListTasks extends PagedInWorkspace {
  @Optional(id()) agent_id?: string;
  @Optional(id()) issue_id?: string;
  @Optional(oneOf(TASK_STATUSES)) status?: TaskStatus;
}

export const listTasks = call('listTasks', {
  summary: "List tasks, newest first: yours, those of issues, and those of agents you manage, except in other people's chats",
  route: 'GET /workspaces/{workspace_id}/tasks',
  who: 'member',
  runToken: true,
  input: ListTasks,
  output: pageOf(Task),
});

export const cancelTask = call('cancelTask', {
  summary: 'Cancel a task and stop its processes',
  route: 'POST /workspaces/{workspace_id}/tasks/{task_id}/cancel',
  who: 'member',
  input: TaskRef,
  output: Task,
  errors: ['task_not_found', 'task_finished'],
});

export class RetryTask extends TaskRef {
  @IdempotencyKey() idempotency_key?: string;
}

export const retryTask = call('retryTask', {
  summary: 'Run an ended task again, as a new task in the same conversation',
  route: 'POST /workspaces/{workspace_id}/tasks/{task_id}/retry',
  who: 'member',
  creates: true,
  input: RetryTask,
  output: Task,
  errors: ['task_not_found', 'task_unfinished', 'agent_not_found', 'invocation_not_allowed', 'agent_archived', 'agent_unbound', 'chat_archived'],
});

export class ListTaskMessages extends PagedInWorkspace {
  @Field(id()) task_id!: string;
  @Optional(int(), 'Only messages after this `seq`.') since?: number;
}

export const listTaskMessages = call('listTaskMessages', {
  summary: "Read a task's transcript",
  route: 'GET /workspaces/{workspace_id}/tasks/{task_id}/messages',
  who: 'member',
  runToken: true,
  input: ListTaskMessages,
  output: pageOf(RunMessage),
  errors: ['task_not_found', 'transcript_expired'],
});

export class WatchTask extends TaskRef {
  @Optional(int(), 'Only messages after this `seq`.') since?: number;
  @Optional(oneOf(TASK_STATUSES), 'The status you know of, which is then not announced again.')
  known_status?: TaskStatus;
}

/** Holds one of its two fields. */
export class TaskEvent {
  @Optional(message(RunMessage)) message?: RunMessage;
  @Optional(message(Task), 'The task, when its status has changed. The stream ends after a final one.') task?: Task;
}

export const taskChanged = (taskId: string): string => `live.task.${taskId}`;

export const watchTask = stream('watchTask', {
  summary: "Follow a task's transcript and status until it ends",
  route: 'GET /workspaces/{workspace_id}/tasks/{task_id}/events',
  who: 'member',
  runToken: true,
  input: WatchTask,
  output: TaskEvent,
  errors: ['task_not_found'],
  follow: {
    wakesOn: (input) => taskChanged(String(input.task_id)),
    cursorField: 'since',
    cursorOf: (event: TaskEvent) => event.message?.seq,
  },
});
