/** A person makes these changes or, with no actor, the operator's rules do. The caller locks the workspace. */
import type { Actor, Role } from '@retinue/contracts';
import type { Transaction } from '@retinue/store';
import { Any, type FindOptionsWhere } from 'typeorm';
import { eraseFromGrants } from '../grants/grants.queries.js';
import { lockMachinesIn, unenrol } from '../machines/enrolments.js';
import { JoinTokenRow } from '../machines/join-token.entity.js';
import { UserRow } from '../people/user.entity.js';
import { MemberRow } from '../workspaces/member.entity.js';
import { InvitationRow } from './invitation.entity.js';

type MemberKey = Pick<MemberRow, 'workspace_id' | 'user_id'>;
type Membership = MemberKey & { role: Role };

const emailOf = async ({ manager }: Transaction, id: string): Promise<string> =>
  (await manager.findOneByOrFail(UserRow, { id })).email;

export const isLastOwner = async ({ manager }: Transaction, { workspace_id, role }: Membership): Promise<boolean> =>
  role === 'owner' && (await manager.countBy(MemberRow, { workspace_id, role })) === 1;

/** Someone who is no longer an admin must not keep a way in through what they issued as one. */
export async function withdrawCodesOf(transaction: Transaction, { workspace_id, user_id }: MemberKey): Promise<void> {
  await transaction.manager.delete(InvitationRow, { workspace_id, invited_by: user_id });
  await transaction.manager.delete(JoinTokenRow, { workspace_id, created_by: user_id });
}

export async function withdrawMachinesOf(
  transaction: Transaction,
  { workspace_id, user_id }: MemberKey,
  actor?: Actor,
): Promise<void> {
  const machines = await lockMachinesIn(transaction, workspace_id, { namespace: user_id });
  await unenrol(transaction, machines, { workspace_id, actor });
}

/** Deletes the matching invitations and returns them. Of two calls that race, only one gets each. */
export async function takeInvitations(
  { manager }: Transaction,
  where: FindOptionsWhere<InvitationRow>,
): Promise<InvitationRow[]> {
  const invitations = await manager.find(InvitationRow, { where, lock: { mode: 'pessimistic_write' } });
  await manager.delete(InvitationRow, { id: Any(invitations.map(({ id }) => id)) });
  return invitations;
}

export async function addMember(
  transaction: Transaction,
  { workspace_id, user_id, role }: Membership,
  actor?: Actor,
): Promise<void> {
  await transaction.manager.insert(MemberRow, { workspace_id, user_id, role });
  // An invitation that was still open could otherwise be accepted by a member.
  const email = await emailOf(transaction, user_id);
  await transaction.manager.delete(InvitationRow, { workspace_id, email });
  transaction.emit('member.joined', { workspace_id, actor }, { user_id, email, role });
}

export async function changeRole(transaction: Transaction, member: Membership, to: Role, actor?: Actor): Promise<void> {
  const { workspace_id, user_id, role: from } = member;
  if (from === to) return;
  await transaction.manager.update(MemberRow, { workspace_id, user_id }, { role: to, by_rules: false });
  const email = await emailOf(transaction, user_id);
  transaction.emit('member.role_changed', { workspace_id, actor }, { user_id, email, from, to });
  if (to === 'member') await withdrawCodesOf(transaction, member);
}

export async function dropMember(transaction: Transaction, member: MemberKey, actor?: Actor): Promise<void> {
  const { workspace_id, user_id } = member;
  await transaction.manager.delete(MemberRow, { workspace_id, user_id });
  await withdrawCodesOf(transaction, member);
  await eraseFromGrants(transaction, workspace_id, user_id);
  await withdrawMachinesOf(transaction, member, actor);
  transaction.emit('member.removed', { workspace_id, actor }, { user_id, email: await emailOf(transaction, user_id) });
}
