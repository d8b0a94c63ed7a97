import { RetinueError, workspaceNotFound, type Member } from '@retinue/contracts';
import type { Transaction } from '@retinue/store';
import { refuseIfRevoked } from '../people/credential-lock.js';
import { MemberRow } from './member.entity.js';

/**
 * Call this before issuing a way into the workspace.
 * A removal, a demotion or a first sign-in through the provider withdraws those, and
 * would miss one that is being made: this has it wait for the commit, or refuses if it came first.
 */
export async function lockRole(
  transaction: Transaction,
  { workspace_id, user_id, token_id }: Member,
  least: 'member' | 'admin',
): Promise<void> {
  const member = await transaction.manager.findOne(MemberRow, {
    where: { workspace_id, user_id },
    lock: { mode: 'pessimistic_read' },
  });
  if (!member) throw workspaceNotFound();
  if (least === 'admin' && member.role === 'member') throw new RetinueError('forbidden', 'You are no longer an admin.');
  await refuseIfRevoked(transaction, { token_id });
}
