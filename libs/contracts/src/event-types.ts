import type { Role } from './actors.js';
import type { Network } from './api/sandbox-shapes.js';
import { audited, unaudited } from './event-declaration.js';
import type { FailureReason, TaskStatus, WaitReason } from './task-states.js';

/** `in_chat` covers the Agent Builder's turns too. */
type TaskSetting = { issue_id: string | null; in_chat: boolean };

/** Every event, with its details and who emits it. Details name things, and never hold a secret. */
export const EVENT_TYPES = {
  'workspace.created': audited<{ name: string; slug: string }>('access'),
  'workspace.updated': audited<{ fields: string[]; network?: Network }>('access'),
  'workspace.budget_changed': audited<{
    monthly_tokens?: number | null;
    monthly_usd?: number | null;
    priced_models?: string[];
  }>('run-scheduler'),
  'workspace.deleted': audited<{ slug: string }>('access'),
  'workspace.restored': audited<{ taken_at: string }>('a restore'),
  'member.removed': audited<{ user_id: string; email: string }>('access'),
  /** The account may have had another holder until now, so what it had set up ends. */
  'member.handed_over': audited<{ user_id: string; email: string }>('access'),
  'member.password_changed': audited<{ user_id: string }>('access'),
  'member.signed_in': audited<{ user_id: string; issuer: string }>('access'),
  'member.identity_linked': audited<{ user_id: string; issuer: string; subject: string; credentials_revoked: boolean }>(
    'access',
  ),
  'member.identity_unlinked': audited<{ user_id: string; issuer: string; subject: string }>('access'),
  'member.invitation_revoked': audited<{ email: string }>('access'),
  'member.invited': audited<{ email: string; role: Role }>('access'),
  'member.joined': audited<{ user_id: string; email: string; role: Role }>('access'),
  'member.role_changed': audited<{ user_id: string; email: string; from: Role; to: Role }>('access'),
  'token.created': audited<{ token_id: string; name: string }>('access'),
  'token.revoked': audited<{ token_id: string; name: string }>('access'),
  'token.approved': audited<{ user_id: string }>('access'),
  'machine.enrolled': audited<{ machine_id: string; name: string; join_token_id: string | null }>('access'),
  'machine.revoked': audited<{ machine_id: string; name: string }>('access'),
  'join_token.created': audited<{ token_id: string; name: string }>('access'),
  'join_token.revoked': audited<{ token_id: string; name: string }>('access'),
  'runtime.renamed': audited<{ runtime_ids: string[]; name: string }>('run-scheduler'),
  /** These runtimes have appeared, gone online or offline, or reported something new about their tools. */
  'runtime.presence_changed': unaudited<{ runtime_ids: string[] }>('run-scheduler'),
  'runtime.deactivated': audited<{ runtime_id: string }>('run-scheduler'),
  'runtime.deleted': audited<{ runtime_id: string; name: string }>('run-scheduler'),
  'runtime.restored': audited<{ runtime_id: string; name: string }>('run-scheduler'),
  'profile.created': audited<{ profile_id: string; name: string }>('run-scheduler'),
  'profile.updated': audited<{ profile_id: string; fields: string[] }>('run-scheduler'),
  'profile.deleted': audited<{ profile_id: string; name: string }>('run-scheduler'),
  'skill.created': audited<{ skill_id: string; name: string; hash: string }>('agent-config'),
  'skill.updated': audited<{ skill_id: string; name: string; hash: string }>('agent-config'),
  'skill.deleted': audited<{ skill_id: string; name: string }>('agent-config'),
  'mcp_server.added': audited<{ server_id: string; name: string }>('mcp-registry'),
  'mcp_server.updated': audited<{
    server_id: string;
    name: string;
    config_replaced: boolean;
    delivery: string;
    open_to_all: boolean;
  }>('mcp-registry'),
  'mcp.tool_called': audited<{ agent_id: string; server_id: string; server: string; source: string; tool: string }>(
    'mcp-registry',
  ),
  /** A library server's credentials went to a machine: for a task, or with none for a check. */
  'mcp.delivered': audited<{
    agent_id: string;
    server_id: string;
    server: string;
    runtime_id: string;
    task_id: string | null;
  }>('mcp-registry', 'run-scheduler'),
  'mcp_server.removed': audited<{ server_id: string; name: string; agent_count: number }>('mcp-registry'),
  'secrets.resealed': audited<{ table: string; key_id: string; count: number }>('any service'),
  'runtime.visibility_changed': audited<{ runtime_id: string; visibility: string }>('run-scheduler'),
  'agent.created': audited<{
    agent_id: string;
    name: string;
    runtime_id: string;
    variables: string[];
    mcp_servers: string[];
    everyone: boolean;
    member_ids: string[];
    copied_from: string | null;
    draft_id?: string;
  }>('agent-config'),
  /** The machine of this runtime was sent these variables and servers. */
  'agent.checked': audited<{ agent_id: string; runtime_id: string; variables: string[]; mcp_servers: string[] }>(
    'run-scheduler',
  ),
  'agent.archived': audited<{ agent_id: string; revision: number }>('agent-config'),
  'agent.restored': audited<{ agent_id: string; revision: number }>('agent-config'),
  'agent.mcp_unlocked': audited<{ agent_id: string; servers: string[] }>('mcp-registry'),
  'agent.mcp_assignment_changed': audited<{ agent_id: string; server_id: string; change: string }>('mcp-registry'),
  'agent.mcp_assignment_approved': audited<{ agent_id: string; server_id: string; machine_owner_ids: string[] }>(
    'mcp-registry',
  ),
  'agent.integration_changed': audited<{ agent_id: string; integration_id: string; name: string; change: string }>(
    'mcp-registry',
  ),
  'agent.updated': audited<{ agent_id: string; revision: number; fields: string[] }>('agent-config'),
  'agent.access_changed': audited<{ agent_id: string; everyone: boolean; member_ids: string[] }>('access'),
  'agent.owner_changed': audited<{ agent_id: string; owner_id: string; former_owner_id: string }>('access'),
  'agent.secrets_approved': audited<{ agent_id: string; machine_owner_ids: string[] }>('agent-config'),
  'agent.env_unlocked': audited<{ agent_id: string; keys: string[] }>('agent-config'),
  'agent.env_changed': audited<{ agent_id: string; added: string[]; changed: string[]; removed: string[] }>(
    'agent-config',
  ),
  'agent.mcp_changed': audited<{ agent_id: string; servers: string[] }>('mcp-registry'),
  'task.created': audited<TaskSetting & { task_id: string; agent_id: string; parent_task_id: string | null }>(
    'run-scheduler',
  ),
  /** A task cannot start yet, or a deferred one has joined its queue. Later changes of the reason are no events. */
  'task.waiting': unaudited<{ task_id: string; agent_id: string; reason: WaitReason }>('run-scheduler'),
  'task.dispatched': unaudited<{ task_id: string; agent_id: string }>('run-scheduler'),
  'task.started': unaudited<{ task_id: string; agent_id: string }>('run-scheduler'),
  /** The processes of a task that was cancelled earlier are gone, so its slot is free and its usage final. */
  'task.stopped': unaudited<{ task_id: string; agent_id: string }>('run-scheduler'),
  'task.ended': audited<
    TaskSetting & {
      task_id: string;
      agent_id: string;
      status: TaskStatus;
      failure_reason: FailureReason | null;
      turn_id?: string;
    }
  >('run-scheduler'),
  'issue.created': audited<{ issue_id: string; number: number; assignee_id: string | null }>('collab'),
  'issue.updated': audited<{ issue_id: string; fields: string[]; status: string; assignee_id: string | null }>(
    'collab',
  ),
  /** `fields` are of the issue or its squad. An assignment or a reply that accepts text has only its own event. */
  'issue.text_accepted': audited<{ issue_id: string; fields: string[]; comment_ids: string[] }>('collab'),
  'issue.deleted': audited<{ issue_id: string; number: number }>('collab'),
  'comment.created': audited<{ comment_id: string; issue_id: string }>('collab'),
  /** Retinue itself has commented, such as to say that a run failed. */
  'comment.notice_posted': unaudited<{ comment_id: string; issue_id: string }>('collab'),
  'comment.updated': audited<{ comment_id: string; issue_id: string }>('collab'),
  'comment.deleted': audited<{ comment_id: string; issue_id: string }>('collab'),
  /** A chat or a Builder draft, or one of its messages, was made, changed or deleted. Only `user_id` may hear of it. */
  'chat.changed': unaudited<{ chat_id: string; user_id: string; is_draft: boolean }>('collab'),
  'squad.created': audited<{ squad_id: string; name: string; leader_id: string }>('collab'),
  'squad.updated': audited<{ squad_id: string; fields: string[] }>('collab'),
  'squad.archived': audited<{ squad_id: string; name: string }>('collab'),
  'squad.member_changed': audited<{ squad_id: string; member_id: string; change: string }>('collab'),
  /** Someone who has left the workspace was taken out of its squads. */
  'squad.leaver_removed': unaudited<{ user_id: string }>('collab'),
  'squad.activity_recorded': audited<{ squad_id: string; issue_id: string; outcome: string }>('collab'),
  'repository.added': audited<{ repository_id: string; url: string }>('repos'),
  'repository.removed': audited<{ repository_id: string; url: string }>('repos'),
  'webhook.created': audited<{ webhook_id: string; name: string; host: string; events: string[] }>('notifier'),
  'webhook.updated': audited<{ webhook_id: string; name: string; host: string; fields: string[]; enabled: boolean }>(
    'notifier',
  ),
  'webhook.secret_rotated': audited<{ webhook_id: string; name: string; overlap_hours: number }>('notifier'),
  'webhook.disabled': audited<{ webhook_id: string; name: string; reason: string }>('notifier'),
  'webhook.deleted': audited<{ webhook_id: string; name: string }>('notifier'),
  'webhook.tested': audited<{ webhook_id: string }>('notifier'),
  'webhook.redelivered': audited<{ webhook_id: string; delivery_id: string }>('notifier'),
  /** The audit log has new records, which can now be read. A busy log says so twice a second at most. */
  'audit.appended': unaudited<Record<string, never>>('audit'),
  'request.refused': audited<{ operation: string; code: string; agent_id: string | null }>('any service'),
} satisfies Record<`${string}.${string}`, unknown>;

export type EventType = keyof typeof EVENT_TYPES;

export type EventDetails = { [Type in EventType]: NonNullable<(typeof EVENT_TYPES)[Type]['details']> };
