import type { ChangeNote, ChangeType, DomainEvent } from '@retinue/contracts';

/** For the subject of each event that other services emit: the type that changes, and the detail that names which. */
const CHANGES: Record<string, [type: ChangeType, idDetail?: string][]> = {
  workspace: [['workspace']],
  member: [['member']],
  machine: [['runtime']],
  runtime: [['runtime']],
  profile: [['profile'], ['runtime']],
  agent: [['agent', 'agent_id']],
  skill: [['skill', 'skill_id']],
  mcp_server: [['mcp_server', 'server_id']],
};

/** These change nothing that a member could read again. */
const UNSEEN = /_unlocked$|^member\.(password_changed|invited|invitation_revoked)$/;

/** Those who lose sight of an agent hear no more of it by id, and agents show their skills. */
const CHANGES_AGENT_LISTS = [
  'agent.access_changed',
  'member.role_changed',
  'member.removed',
  'skill.updated',
  'skill.deleted',
];

export function changesOf({ type: eventType, details }: DomainEvent): ChangeNote[] {
  if (UNSEEN.test(eventType)) return [];
  const changes: ChangeNote[] = (CHANGES[eventType.split('.')[0]!] ?? []).map(([type, idDetail]) => ({
    type,
    id: idDetail && (details[idDetail] as string),
  }));
  if (CHANGES_AGENT_LISTS.includes(eventType)) changes.push({ type: 'agent' });
  if (eventType === 'agent.mcp_assignment_changed') changes.push({ type: 'mcp_server' });
  return changes;
}
