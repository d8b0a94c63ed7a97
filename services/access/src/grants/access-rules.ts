import type { AgentAccess, Runners } from '@retinue/contracts';

export const ONLY_OWNER: AgentAccess = { everyone: false, member_ids: [] };

/** Role is not an input: a run spends its owner's credentials, so admins need a grant too. */
export const mayRun = (
  { owner_id, everyone, member_ids }: AgentAccess & { owner_id: string },
  userId: string,
): boolean => owner_id === userId || everyone || member_ids.includes(userId);

export const runnersOf = ({ owner_id, everyone, member_ids }: AgentAccess & { owner_id: string }): Runners =>
  everyone ? null : [owner_id, ...member_ids];

export const isSame = (a: AgentAccess, b: AgentAccess): boolean =>
  a.everyone === b.everyone && a.member_ids.toSorted().join() === b.member_ids.toSorted().join();

/** Returns the Access of those whom both admit. */
export function commonTo(a: AgentAccess, b: AgentAccess): AgentAccess {
  const member_ids = a.everyone ? b.member_ids : a.member_ids.filter((id) => b.everyone || b.member_ids.includes(id));
  return { everyone: a.everyone && b.everyone, member_ids };
}
