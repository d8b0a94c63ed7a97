import type { EventDetails, EventType } from './event-types.js';

/**
 * The events that webhooks offer, and the details that each carries. Nothing else leaves, so a new event or detail
 * stays inside until someone has judged that it tells nothing of a private chat.
 */
export const WEBHOOK_EVENTS = {
  'task.created': ['task_id', 'agent_id', 'issue_id', 'parent_task_id'],
  'task.ended': ['task_id', 'agent_id', 'issue_id', 'status', 'failure_reason'],
  'issue.created': ['issue_id', 'number', 'assignee_id'],
  'issue.updated': ['issue_id', 'fields', 'status', 'assignee_id'],
  'issue.deleted': ['issue_id', 'number'],
  'comment.created': ['comment_id', 'issue_id'],
  'comment.updated': ['comment_id', 'issue_id'],
  'comment.deleted': ['comment_id', 'issue_id'],
  'agent.created': ['agent_id', 'name', 'runtime_id'],
  'agent.updated': ['agent_id', 'revision', 'fields'],
  'agent.archived': ['agent_id', 'revision'],
  'agent.restored': ['agent_id', 'revision'],
  'agent.access_changed': ['agent_id', 'everyone', 'member_ids'],
  'agent.env_changed': ['agent_id', 'added', 'changed', 'removed'],
  'agent.env_unlocked': ['agent_id', 'keys'],
  'agent.mcp_changed': ['agent_id', 'servers'],
  'agent.mcp_unlocked': ['agent_id', 'servers'],
  'agent.mcp_assignment_changed': ['agent_id', 'server_id', 'change'],
  'skill.created': ['skill_id', 'name', 'hash'],
  'skill.updated': ['skill_id', 'name', 'hash'],
  'skill.deleted': ['skill_id', 'name'],
  'mcp_server.added': ['server_id', 'name'],
  'mcp_server.updated': ['server_id', 'name', 'config_replaced'],
  'mcp_server.removed': ['server_id', 'name'],
  'squad.created': ['squad_id', 'name', 'leader_id'],
  'squad.updated': ['squad_id', 'fields'],
  'squad.archived': ['squad_id', 'name'],
  'squad.member_changed': ['squad_id', 'member_id', 'change'],
  'repository.added': ['repository_id', 'url'],
  'repository.removed': ['repository_id', 'url'],
  'machine.enrolled': ['machine_id', 'name'],
  'machine.revoked': ['machine_id', 'name'],
  'runtime.visibility_changed': ['runtime_id', 'visibility'],
  'runtime.deleted': ['runtime_id', 'name'],
  'runtime.restored': ['runtime_id', 'name'],
  'member.joined': ['user_id', 'role'],
  'member.role_changed': ['user_id', 'from', 'to'],
  'member.removed': ['user_id'],
  'workspace.updated': ['fields'],
  'webhook.disabled': ['webhook_id', 'name', 'reason'],
} as const satisfies { [Type in EventType]?: readonly (keyof EventDetails[Type])[] };

/** The entries of a webhook's `events` that would choose this type. */
export const choicesOfEvent = (type: string): string[] => ['*', `${type.split('.')[0]}.*`, type];

export const WEBHOOK_EVENT_CHOICES = [...new Set(Object.keys(WEBHOOK_EVENTS).flatMap(choicesOfEvent))];
