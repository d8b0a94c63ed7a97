import type { ChangeType } from './api/live.js';
import type { EventType } from './event-types.js';
import type { DomainEvent } from './events.js';
import { shownOrigin } from './origins.js';

/** A change for the live stream. Without an id, any of its type may have changed. */
export interface ChangeNote {
  type: ChangeType;
  id?: string | null;
  issue_id?: string | null;
  chat_id?: string | null;
  agent_id?: string | null;
  /** Without readers, every member may hear of the change. */
  readers?: string[] | null;
  admins_too?: boolean;
}

type With<Name extends string> = { details: Record<Name, string> };

const anyOf =
  (...types: ChangeType[]) =>
  (): ChangeNote[] =>
    types.map((type) => ({ type }));

/** Names the one thing whose id is in this detail, and any of the other types. */
const one =
  <Name extends string>(type: ChangeType, idDetail: Name, ...others: ChangeType[]) =>
  ({ details }: With<Name>): ChangeNote[] => [{ type, id: details[idDetail] }, ...anyOf(...others)()];

/** Only admins may read these, so only they hear of them. */
export const forAdmins = (type: ChangeType, id?: string): ChangeNote[] => [{ type, id, readers: [], admins_too: true }];

const invitation = () => forAdmins('invitation');
const joinToken = ({ details }: With<'token_id'>) => forAdmins('join_token', details.token_id);
const webhook = ({ details }: With<'webhook_id'>) => forAdmins('webhook', details.webhook_id);

/** A token is its person's alone to list. */
const token = ({ actor_id, details }: With<'token_id'> & Pick<DomainEvent, 'actor_id'>): ChangeNote[] =>
  actor_id ? [{ type: 'token', id: details.token_id, readers: [actor_id] }] : [];

const agent = one('agent', 'agent_id');

const comment = ({ details: { comment_id, issue_id } }: With<'comment_id' | 'issue_id'>): ChangeNote[] => [
  { type: 'comment', id: comment_id, issue_id },
];

const newComment = (event: With<'comment_id' | 'issue_id'>): ChangeNote[] => [
  ...comment(event),
  { type: 'issue', id: event.details.issue_id },
];

/** An agent's status follows its tasks. An earlier release's event names no audience, so nobody is told of it. */
function task({ task: context, details }: With<'task_id' | 'agent_id'> & Pick<DomainEvent, 'task'>): ChangeNote[] {
  if (!context) return [];
  const { origin, audience, agent_is_hidden } = context;
  const { issue_id, chat_session_id: chat_id } = shownOrigin(origin);
  const readers = audience.everyone ? null : audience.member_ids;
  const { task_id: id, agent_id } = details;
  return [
    { type: 'task', id, issue_id, chat_id, agent_id, readers, admins_too: audience.admins },
    ...(agent_is_hidden ? [] : agent({ details })),
  ];
}

/** What each event has the live stream's readers read again. Null says that it changes no reply but the audit log's. */
export const LIVE_CHANGES = {
  'workspace.created': anyOf('workspace'),
  'workspace.updated': anyOf('workspace'),
  'workspace.budget_changed': anyOf('workspace'),
  // These two close or reset the whole feed.
  'workspace.deleted': null,
  'workspace.restored': null,

  'member.joined': anyOf('member'),
  'member.signed_in': anyOf('member'),
  'member.identity_linked': anyOf('member'),
  'member.identity_unlinked': anyOf('member'),
  'member.handed_over': anyOf('member'),
  'member.password_changed': ({ details: { user_id } }) => [{ type: 'member', id: user_id, readers: [user_id] }],
  'member.invited': invitation,
  'member.invitation_revoked': invitation,
  // Someone who loses sight of an agent hears no more of it by id, so these have the whole list read again.
  'member.role_changed': anyOf('member', 'agent'),
  'member.removed': anyOf('member', 'agent'),
  'agent.access_changed': one('agent', 'agent_id', 'agent'),
  'agent.owner_changed': one('agent', 'agent_id', 'agent'),

  'token.created': token,
  'token.revoked': token,
  'token.approved': null,
  'join_token.created': joinToken,
  'join_token.revoked': joinToken,

  'machine.enrolled': anyOf('runtime'),
  'machine.revoked': anyOf('runtime'),
  'runtime.renamed': anyOf('runtime'),
  'runtime.deactivated': anyOf('runtime'),
  'runtime.deleted': anyOf('runtime'),
  'runtime.restored': anyOf('runtime'),
  'runtime.visibility_changed': anyOf('runtime'),
  'runtime.presence_changed': ({ details }) => [
    ...details.runtime_ids.map((id): ChangeNote => ({ type: 'runtime', id })),
    { type: 'agent' },
  ],
  'profile.created': anyOf('profile', 'runtime'),
  'profile.updated': anyOf('profile', 'runtime'),
  'profile.deleted': anyOf('profile', 'runtime'),

  'agent.created': agent,
  'agent.updated': agent,
  'agent.checked': agent,
  'agent.archived': agent,
  'agent.restored': agent,
  'agent.env_changed': agent,
  'agent.secrets_approved': agent,
  'agent.mcp_changed': agent,
  'agent.integration_changed': agent,
  'agent.mcp_assignment_approved': agent,
  'agent.mcp_assignment_changed': one('agent', 'agent_id', 'mcp_server'),

  'skill.created': one('skill', 'skill_id'),
  'skill.updated': one('skill', 'skill_id', 'agent'),
  'skill.deleted': one('skill', 'skill_id', 'agent'),
  'mcp_server.added': one('mcp_server', 'server_id'),
  'mcp_server.updated': one('mcp_server', 'server_id'),
  'mcp_server.removed': one('mcp_server', 'server_id'),

  'task.created': task,
  'task.waiting': task,
  'task.dispatched': task,
  'task.started': task,
  'task.stopped': task,
  'task.ended': task,

  'issue.created': one('issue', 'issue_id'),
  'issue.updated': one('issue', 'issue_id'),
  'issue.text_accepted': one('issue', 'issue_id'),
  'issue.deleted': one('issue', 'issue_id'),
  'comment.created': newComment,
  'comment.notice_posted': newComment,
  'comment.updated': comment,
  'comment.deleted': comment,
  'chat.changed': ({ details: { chat_id, user_id, is_draft } }) => [
    { type: is_draft ? 'draft' : 'chat', id: chat_id, readers: [user_id] },
  ],

  'squad.created': one('squad', 'squad_id'),
  'squad.updated': one('squad', 'squad_id'),
  'squad.member_changed': one('squad', 'squad_id'),
  'squad.archived': one('squad', 'squad_id', 'issue'),
  'squad.leaver_removed': anyOf('squad'),
  'squad.activity_recorded': ({ run_id, details: { issue_id } }) => [{ type: 'squad_activity', id: run_id, issue_id }],

  'repository.added': one('repository', 'repository_id'),
  'repository.removed': one('repository', 'repository_id', 'issue'),

  'webhook.created': webhook,
  'webhook.updated': webhook,
  'webhook.secret_rotated': webhook,
  'webhook.disabled': webhook,
  'webhook.deleted': webhook,
  'webhook.tested': webhook,
  'webhook.redelivered': webhook,

  'audit.appended': () => forAdmins('audit'),
  'agent.env_unlocked': null,
  'agent.mcp_unlocked': null,
  'mcp.tool_called': null,
  'mcp.delivered': null,
  'secrets.resealed': null,
  'request.refused': null,
} satisfies { [Type in EventType]: ((event: DomainEvent<Type>) => ChangeNote[]) | null };

export function changesOf(event: DomainEvent): ChangeNote[] {
  const table = LIVE_CHANGES as Record<string, ((event: never) => ChangeNote[]) | null>;
  return table[event.type]?.(event as never) ?? [];
}
