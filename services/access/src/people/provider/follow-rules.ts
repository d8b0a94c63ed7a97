import type { Role } from '@retinue/contracts';
import type { Transaction } from '@retinue/store';
import { addMember, changeRole, dropMember, isLastOwner } from '../../workspaces/memberships.js';
import { highest, type RoleRule } from './role-rules.js';

interface MemberRoles {
  role: Role;
  /** What an invitation or an admin gave, which rules never take away. */
  own_role: Role | null;
}

async function invitedRole(
  transaction: Transaction,
  member: { workspace_id: string; user_id: string },
): Promise<Role | null> {
  const [invitation] = await transaction.query<{ role: Role }>(
    `SELECT role FROM invitations
     WHERE workspace_id = $1 AND email = (SELECT email FROM users WHERE id = $2) AND expires_at > now()`,
    [member.workspace_id, member.user_id],
  );
  return invitation?.role ?? null;
}

/** Gives the person the roles of the rules that they meet, and takes back those of the rules that they met before. */
export async function followRules(transaction: Transaction, user_id: string, met: RoleRule[]): Promise<void> {
  // Locked as for any change of role, and in one order, so that two sign-ins cannot wait for each other.
  const workspaces = await transaction.query<{ id: string; slug: string }>(
    `SELECT id, slug FROM workspaces
     WHERE slug = ANY($2) OR id = ANY(array(SELECT workspace_id FROM members WHERE user_id = $1 AND by_rules))
     ORDER BY id FOR NO KEY UPDATE`,
    [user_id, met.map(({ slug }) => slug)],
  );
  for (const { id: workspace_id, slug } of workspaces) {
    const member = { workspace_id, user_id };
    const [current] = await transaction.query<MemberRoles>(
      `SELECT role, CASE WHEN by_rules THEN role_before_rules ELSE role END AS own_role
       FROM members WHERE workspace_id = $1 AND user_id = $2`,
      [workspace_id, user_id],
    );
    // Joining uses an invitation up.
    const own_role = current ? current.own_role : await invitedRole(transaction, member);
    const role = highest([own_role, ...met.filter((rule) => rule.slug === slug).map((rule) => rule.role)]);
    if (role === current?.role) continue;

    if (!current) {
      // A deleted workspace keeps its row, with no members.
      const [anyone] = await transaction.query('SELECT FROM members WHERE workspace_id = $1 LIMIT 1', [workspace_id]);
      if (!anyone) continue;
      await addMember(transaction, { ...member, role: role! });
    } else if (await isLastOwner(transaction, { ...member, role: current.role })) continue;
    else if (role) await changeRole(transaction, { ...member, role: current.role }, role);
    else await dropMember(transaction, member);
    await transaction.query(
      'UPDATE members SET by_rules = true, role_before_rules = $3 WHERE workspace_id = $1 AND user_id = $2',
      [workspace_id, user_id, own_role],
    );
  }
}
