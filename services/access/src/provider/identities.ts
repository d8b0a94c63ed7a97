import { insertIfNew, InTheFuture, type Transaction } from '@retinue/store';
import { handOver, membershipsOfAddress, revokeCredentials } from '../hand-over/hand-over.js';
import { addMember, takeInvitations } from '../membership/memberships.js';
import { UserRow } from '../people/user.entity.js';
import { accountsOf, addUser, firstOwner } from '../people/users.js';
import { announce } from '../sign-in/tokens.js';
import { MemberRow } from '../workspaces/member.entity.js';
import { refused, type Identity } from './claims.js';
import { followRules } from './follow-rules.js';
import { IdentityRow } from './identity.entity.js';
import type { RoleRule } from './role-rules.js';

export interface Arrival {
  identity: Identity;
  met: RoleRule[];
  /** The browser was signed in to this account when it went to the provider. */
  signedInAs?: string;
}

/** Of the accounts with this address, chooses the proved one, the one that is signed in, or the one in the oldest workspace. */
async function accountToLink(transaction: Transaction, email: string, signedInAs?: string) {
  const accounts = await accountsOf(transaction, email);
  const [oldest] = await membershipsOfAddress(transaction, email);
  return accounts.find(({ id, email_proved }) => email_proved || id === signedInAs) ?? oldest?.user ?? accounts[0];
}

async function acceptInvitations(transaction: Transaction, { id: user_id, email }: UserRow): Promise<void> {
  const invitations = await takeInvitations(transaction, { email, expires_at: InTheFuture() });
  for (const { workspace_id, role } of invitations)
    await addMember(transaction, { workspace_id, user_id, role }, { kind: 'person', user_id });
}

async function link(transaction: Transaction, { identity, met, signedInAs }: Arrival): Promise<string> {
  const { issuer, subject, email, name } = identity;
  const existing = await accountToLink(transaction, email, signedInAs);
  const user = existing ?? (await addUser(transaction, { email, email_proved: true, name }));
  const linked = await insertIfNew(transaction, IdentityRow, { issuer, subject, user_id: user.id });
  // An address can pass to a new colleague, who must not get the last one's account.
  if (!linked)
    throw refused(`The account of ${email} is linked to another of the provider's users. Tell the operator.`);

  const credentials_revoked = existing !== undefined && existing.id !== (await firstOwner(transaction))!.id;
  if (!user.email_proved && user.id !== signedInAs) await handOver(transaction, user);
  else if (credentials_revoked) await revokeCredentials(transaction, user.id);
  await transaction.manager.update(UserRow, { id: user.id }, { email_proved: true });
  if (!existing?.email_proved) await acceptInvitations(transaction, user);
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
export async function admit(transaction: Transaction, arrival: Arrival): Promise<UserRow> {
  const { issuer, subject, email } = arrival.identity;
  await transaction.lock(`address ${email}`);
  const known = await transaction.manager.findOneBy(IdentityRow, { issuer, subject });
  if (known) {
    if (!(await transaction.manager.existsBy(UserRow, { email, email_proved: true })))
      await transaction.manager.update(UserRow, { id: known.user_id }, { email });
    await followRules(transaction, known.user_id, arrival.met);
  }
  const id = known?.user_id ?? (await link(transaction, arrival));
  await announce(transaction, 'member.signed_in', id, { user_id: id, issuer });
  return transaction.manager.findOneByOrFail(UserRow, { id });
}
