/** Whoever invites sees the code, and so may have made an account themselves. These take it from them for the address's owner. */
import type { Sql, Transaction } from '@retinue/store';
import { isSame, ONLY_OWNER } from '../grants/access-rules.js';
import { GrantRow } from '../grants/grant.entity.js';
import { lockMachinesIn, unenrol } from '../machines/enrolments.js';
import { withdrawCodesOf, withdrawMachinesOf } from '../membership/memberships.js';
import { lockCredentials } from '../people/credential-lock.js';
import { UserRow } from '../people/user.entity.js';
import { SignInCodeRow } from '../sign-in/sign-in-code.entity.js';
import { revokeTokens } from '../sign-in/tokens.js';
import { MemberRow } from '../workspaces/member.entity.js';

/** Returns the memberships of every account with this address, from the oldest workspace. */
export const membershipsOfAddress = ({ manager }: Sql, email: string): Promise<MemberRow[]> =>
  manager.find(MemberRow, {
    where: { user: { email } },
    relations: { user: true, workspace: true },
    order: { workspace: { created_at: 'ASC' } },
  });

/** Ends every way into the account, and every way into a workspace that it has issued. Returns its memberships, locked. */
export async function revokeCredentials(transaction: Transaction, user_id: string): Promise<MemberRow[]> {
  const { manager } = transaction;
  await lockCredentials(transaction, user_id);
  // The lock waits for any invitation, join token or machine that is being made. Their makers lock a token only after it.
  const members = await manager.find(MemberRow, { where: { user_id }, lock: { mode: 'pessimistic_write' } });
  await manager.update(UserRow, { id: user_id }, { password_hash: null });
  await manager.delete(SignInCodeRow, { user_id });
  await revokeTokens(transaction, user_id);
  for (const member of members) {
    await withdrawCodesOf(transaction, member);
    await withdrawMachinesOf(transaction, member);
  }
  return members;
}

/** Also ends what the earlier holder set up. The event has other services stop their runs, integrations and webhooks. */
export async function handOver(transaction: Transaction, { id: user_id, email }: UserRow): Promise<void> {
  for (const { workspace_id } of await revokeCredentials(transaction, user_id)) {
    const cloudMachines = await lockMachinesIn(transaction, workspace_id, { owner_id: user_id });
    await unenrol(transaction, cloudMachines, { workspace_id });
    transaction.emit('member.handed_over', { workspace_id }, { user_id, email });
  }
  const grants = await transaction.manager.find(GrantRow, {
    where: { owner_id: user_id },
    lock: { mode: 'pessimistic_write' },
  });
  for (const { agent_id, workspace_id, ...access } of grants) {
    if (isSame(access, ONLY_OWNER)) continue;
    await transaction.manager.update(GrantRow, { agent_id }, ONLY_OWNER);
    transaction.emit('agent.access_changed', { workspace_id }, { agent_id, ...ONLY_OWNER });
  }
}
