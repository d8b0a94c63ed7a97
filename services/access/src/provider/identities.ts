import { insertIfNew, InTheFuture, type Transaction } from '@retinue/store';
import { addMember, takeInvitations, withdrawCodesOf, withdrawMachinesOf } from '../membership/memberships.js';
import { lockCredentials } from '../people/credential-lock.js';
import { UserRow } from '../people/user.entity.js';
import { addUser } from '../people/users.js';
import { SignInCodeRow } from '../sign-in/sign-in-code.entity.js';
import { announce, revokeTokens } from '../sign-in/tokens.js';
import { MemberRow } from '../workspaces/member.entity.js';
import { refused, type Identity } from './claims.js';
import { followRules } from './follow-rules.js';
import { IdentityRow } from './identity.entity.js';
import type { RoleRule } from './role-rules.js';

/** Whoever invites sees the code, and so may have made this account and may hold any way into it. */
async function revokeCredentials(transaction: Transaction, user_id: string): Promise<void> {
  await lockCredentials(transaction, user_id);
  await transaction.manager.update(UserRow, { id: user_id }, { password_hash: null });
  await transaction.manager.delete(SignInCodeRow, { user_id });
  await revokeTokens(transaction, user_id);
  // The lock waits for any invitation, join token or machine that is being made.
  const members = await transaction.manager.find(MemberRow, {
    where: { user_id },
    lock: { mode: 'pessimistic_write' },
  });
  for (const member of members) {
    await withdrawCodesOf(transaction, member);
    await withdrawMachinesOf(transaction, member);
  }
}

async function acceptInvitations(transaction: Transaction, { id: user_id, email }: UserRow): Promise<void> {
  const invitations = await takeInvitations(transaction, { email, expires_at: InTheFuture() });
  for (const { workspace_id, role } of invitations)
    await addMember(transaction, { workspace_id, user_id, role }, { kind: 'person', user_id });
}

async function link(transaction: Transaction, identity: Identity, met: RoleRule[]): Promise<string> {
  const { issuer, subject, email, name } = identity;
  const existing = await transaction.manager.findOneBy(UserRow, { email });
  const user = existing ?? (await addUser(transaction, email, name));
  const linked = await insertIfNew(transaction, IdentityRow, { issuer, subject, user_id: user.id });
  // An address can pass to a new colleague, who must not get the last one's account.
  if (!linked)
    throw refused(`The account of ${email} is linked to another of the provider's users. Tell the operator.`);

  // The first account is the only one that the operator made.
  const [first] = await transaction.manager.find(UserRow, { order: { position: 'ASC' }, take: 1 });
  const credentials_revoked = existing !== null && existing.id !== first!.id;
  if (credentials_revoked) await revokeCredentials(transaction, user.id);
  if (!existing) await acceptInvitations(transaction, user);
  await followRules(transaction, user.id, met);
  if (!existing && !(await transaction.manager.existsBy(MemberRow, { user_id: user.id })))
    throw refused(`${email} has no access here. Ask an admin for an invitation.`);
  await announce(transaction, 'member.identity_linked', user.id, {
    user_id: user.id,
    issuer,
    subject,
    credentials_revoked,
  });
  return user.id;
}

/** Finds, links or makes the person's account, and brings their roles up to date. A refusal undoes it all. */
export async function admit(transaction: Transaction, identity: Identity, met: RoleRule[]): Promise<UserRow> {
  const { issuer, subject, email } = identity;
  await transaction.lock(`address ${email}`);
  const known = await transaction.manager.findOneBy(IdentityRow, { issuer, subject });
  if (known) {
    if (!(await transaction.manager.existsBy(UserRow, { email })))
      await transaction.manager.update(UserRow, { id: known.user_id }, { email });
    await followRules(transaction, known.user_id, met);
  }
  const id = known?.user_id ?? (await link(transaction, identity, met));
  await announce(transaction, 'member.signed_in', id, { user_id: id, issuer });
  return transaction.manager.findOneByOrFail(UserRow, { id });
}
