import type { Actor, Member, Role, RunActor } from './actors.js';
import type { ActorType } from './api/audit.js';
import type { Network } from './api/sandbox-shapes.js';
import type { ServiceName } from './operation.js';
import type { JsonObject } from './schema/index.js';
import type { FailureReason, TaskStatus } from './task-states.js';

/** `in_chat` covers the Agent Builder's turns too. */
type TaskSetting = { issue_id: string | null; in_chat: boolean };

/** Each event's details. They name things and never hold a secret: every event becomes an audit record. */
export interface EventDetails {
  'workspace.created': { name: string; slug: string };
  'workspace.updated': { fields: string[]; network?: Network };
  'workspace.budget_changed': { monthly_tokens?: number | null; monthly_usd?: number | null; priced_models?: string[] };
  'workspace.deleted': { slug: string };
  'workspace.restored': { taken_at: string };
  'member.removed': { user_id: string };
  'member.password_changed': { user_id: string };
  'member.signed_in': { user_id: string; issuer: string };
  'member.identity_linked': { user_id: string; issuer: string; subject: string; credentials_revoked: boolean };
  'member.identity_unlinked': { user_id: string; issuer: string; subject: string };
  'member.invitation_revoked': { email: string };
  'member.invited': { email: string; role: Role };
  'member.joined': { user_id: string; role: Role };
  'member.role_changed': { user_id: string; from: Role; to: Role };
  'token.created': { token_id: string; name: string };
  'token.revoked': { token_id: string; name: string };
  'token.approved': { user_id: string };
  'machine.enrolled': { machine_id: string; name: string; join_token_id: string | null };
  'machine.revoked': { machine_id: string; name: string };
  'join_token.created': { token_id: string; name: string };
  'join_token.revoked': { token_id: string; name: string };
  'runtime.renamed': { runtime_ids: string[]; name: string };
  'runtime.deactivated': { runtime_id: string };
  'runtime.deleted': { runtime_id: string; name: string };
  'profile.created': { profile_id: string; name: string };
  'profile.updated': { profile_id: string; fields: string[] };
  'profile.deleted': { profile_id: string; name: string };
  'skill.created': { skill_id: string; name: string; hash: string };
  'skill.updated': { skill_id: string; name: string; hash: string };
  'skill.deleted': { skill_id: string; name: string };
  'mcp_server.added': { server_id: string; name: string };
  'mcp_server.updated': {
    server_id: string;
    name: string;
    config_replaced: boolean;
    delivery: string;
    open_to_all: boolean;
  };
  'mcp.tool_called': { agent_id: string; server_id: string; server: string; source: string; tool: string };
  /** A library server's credentials went to a machine: for a task, or with none for a check. */
  'mcp.delivered': { agent_id: string; server_id: string; server: string; runtime_id: string; task_id: string | null };
  'mcp_server.removed': { server_id: string; name: string; agent_count: number };
  'secrets.resealed': { table: string; key_id: string; count: number };
  'runtime.visibility_changed': { runtime_id: string; visibility: string };
  'agent.created': {
    agent_id: string;
    name: string;
    runtime_id: string;
    variables: string[];
    mcp_servers: string[];
    everyone: boolean;
    member_ids: string[];
    copied_from: string | null;
    draft_id?: string;
  };
  /** The machine of this runtime was sent these variables and servers. */
  'agent.checked': { agent_id: string; runtime_id: string; variables: string[]; mcp_servers: string[] };
  'agent.archived': { agent_id: string; revision: number };
  'agent.restored': { agent_id: string; revision: number };
  'agent.mcp_unlocked': { agent_id: string; servers: string[] };
  'agent.mcp_assignment_changed': { agent_id: string; server_id: string; change: string };
  'agent.mcp_assignment_approved': { agent_id: string; server_id: string; machine_owner_ids: string[] };
  'agent.integration_changed': { agent_id: string; integration_id: string; name: string; change: string };
  'agent.updated': { agent_id: string; revision: number; fields: string[] };
  'agent.access_changed': { agent_id: string; everyone: boolean; member_ids: string[] };
  'agent.env_unlocked': { agent_id: string; keys: string[] };
  'agent.env_changed': { agent_id: string; added: string[]; changed: string[]; removed: string[] };
  'agent.mcp_changed': { agent_id: string; servers: string[] };
  'task.created': TaskSetting & { task_id: string; agent_id: string; parent_task_id: string | null };
  'task.ended': TaskSetting & {
    task_id: string;
    agent_id: string;
    status: TaskStatus;
    failure_reason: FailureReason | null;
    turn_id?: string;
  };
  'issue.created': { issue_id: string; number: number; assignee_id: string | null };
  'issue.updated': { issue_id: string; fields: string[]; status: string; assignee_id: string | null };
  'issue.deleted': { issue_id: string; number: number };
  'comment.created': { comment_id: string; issue_id: string };
  'comment.updated': { comment_id: string; issue_id: string };
  'comment.deleted': { comment_id: string; issue_id: string };
  'squad.created': { squad_id: string; name: string; leader_id: string };
  'squad.updated': { squad_id: string; fields: string[] };
  'squad.archived': { squad_id: string; name: string };
  'squad.member_changed': { squad_id: string; member_id: string; change: string };
  'squad.activity_recorded': { squad_id: string; issue_id: string; outcome: string };
  'repository.added': { repository_id: string; url: string };
  'repository.removed': { repository_id: string; url: string };
  'webhook.created': { webhook_id: string; name: string; host: string; events: string[] };
  'webhook.updated': { webhook_id: string; name: string; host: string; fields: string[]; enabled: boolean };
  'webhook.secret_rotated': { webhook_id: string; name: string; overlap_hours: number };
  'webhook.disabled': { webhook_id: string; name: string; reason: string };
  'webhook.deleted': { webhook_id: string; name: string };
  'webhook.tested': { webhook_id: string };
  'webhook.redelivered': { webhook_id: string; delivery_id: string };
  'request.refused': { operation: string; code: string; agent_id: string | null };
}

export type EventType = keyof EventDetails;

export interface DomainEvent<Type extends EventType = EventType> {
  id: string;
  type: Type;
  workspace_id: string;
  actor_type: ActorType;
  actor_id: string | null;
  run_id: string | null;
  originator_id: string | null;
  details: EventDetails[Type] & JsonObject;
  created_at: string;
}

/** Who caused an event, and where. With no actor, the system did. */
export interface Cause {
  workspace_id: string;
  actor?: Actor;
}

export const causedBy = (actor: Member | RunActor): Cause => ({ workspace_id: actor.workspace_id, actor });

export function newEvent<Type extends EventType>(
  type: Type,
  { workspace_id, actor }: Cause,
  details: EventDetails[Type],
): DomainEvent<Type> {
  const event = {
    id: crypto.randomUUID(),
    type,
    workspace_id,
    actor_id: null,
    run_id: null,
    originator_id: null,
    details: details as DomainEvent<Type>['details'],
    created_at: new Date().toISOString(),
  };
  if (!actor || actor.kind === 'anonymous') return { ...event, actor_type: 'system' };
  if (actor.kind !== 'run') return { ...event, actor_type: 'user', actor_id: actor.user_id };
  return {
    ...event,
    actor_type: 'agent',
    actor_id: actor.agent_id,
    run_id: actor.task_id,
    originator_id: actor.originator_id,
  };
}

/**
 * Events of daily work far outnumber the rest, so they have a branch that consumers can leave out.
 * The end of a turn's task is kept out of it, since collab has to write that back.
 */
export const eventSubject = ({ type, details }: DomainEvent): string =>
  `events.${/^(task|issue|comment|mcp)\./.test(type) && !details.turn_id ? 'runs' : 'settings'}.${type}`;

/**
 * The durable consumers, with what each receives. The stream keeps an event until all have acknowledged it,
 * so whichever service boots first creates them all.
 */
export const EVENT_CONSUMERS: Partial<Record<ServiceName, string>> = {
  audit: 'events.>',
  'agent-config': 'events.settings.>',
  'mcp-registry': 'events.settings.workspace.>',
  'run-scheduler': 'events.settings.>',
  collab: 'events.settings.>',
};
