import type { Role } from '@retinue/contracts';
import { InTheFuture, type Transaction } from '@retinue/store';
import { Any } from 'typeorm';
import { InvitationRow } from '../membership/invitation.entity.js';
import { addMember, changeRole, dropMember, isLastOwner } from '../membership/memberships.js';
import { UserRow } from '../people/user.entity.js';
import { MemberRow } from '../workspaces/member.entity.js';
import { WorkspaceRow } from '../workspaces/workspace.entity.js';
import { highest, type RoleRule } from './role-rules.js';

/** Returns the role that an invitation or an admin gave, which rules never take away. */
const ownRoleOf = ({ by_rules, role_before_rules, role }: MemberRow): Role | null =>
  by_rules ? role_before_rules : role;

async function invitedRole({ manager }: Transaction, workspace_id: string, user_id: string): Promise<Role | null> {
  const { email } = await manager.findOneByOrFail(UserRow, { id: user_id });
  const invitation = await manager.findOneBy(InvitationRow, { workspace_id, email, expires_at: InTheFuture() });
  return invitation?.role ?? null;
}

/** Gives the person the roles of the rules that they meet, and takes back those of the rules that they met before. */
export async function followRules(transaction: Transaction, user_id: string, met: RoleRule[]): Promise<void> {
  const { manager } = transaction;
  const ruled = await manager.findBy(MemberRow, { user_id, by_rules: true });
  // Workspaces are locked as for any change of role, and in one order, so that two sign-ins cannot wait for each other.
  const workspaces = await manager.find(WorkspaceRow, {
    where: [{ slug: Any(met.map(({ slug }) => slug)) }, { id: Any(ruled.map(({ workspace_id }) => workspace_id)) }],
    order: { id: 'ASC' },
    lock: { mode: 'for_no_key_update' },
  });
  for (const { id: workspace_id, slug } of workspaces) {
    const member = { workspace_id, user_id };
    const current = await manager.findOneBy(MemberRow, member);
    // Joining uses an invitation up.
    const own_role = current ? ownRoleOf(current) : await invitedRole(transaction, workspace_id, user_id);
    const role = highest([own_role, ...met.filter((rule) => rule.slug === slug).map((rule) => rule.role)]);
    if (role === current?.role) continue;

    if (!current) {
      // A deleted workspace keeps its row, with no members.
      if (!(await manager.existsBy(MemberRow, { workspace_id }))) continue;
      await addMember(transaction, { ...member, role: role! });
    } else if (await isLastOwner(transaction, { ...member, role: current.role })) continue;
    else if (role) await changeRole(transaction, { ...member, role: current.role }, role);
    else await dropMember(transaction, member);
    await manager.update(MemberRow, member, { by_rules: true, role_before_rules: own_role });
  }
}
