import { RetinueError, workspaceNotFound, type Member } from '@retinue/contracts';
import type { Transaction } from '@retinue/store';
import { lockToken } from '../people/credential-lock.js';
import type { TokenRow } from '../people/token.entity.js';
import { MemberRow } from './member.entity.js';

/**
 * Call this before issuing a way into the workspace. It returns the caller's token.
 * A removal, a demotion or a hand-over withdraws those, and
 * would miss one that is being made: this has it wait for the commit, or refuses if it came first.
 */
export async function lockRole(
  transaction: Transaction,
  { workspace_id, user_id, token_id }: Member,
  least: 'member' | 'admin',
): Promise<TokenRow> {
  const member = await transaction.manager.findOne(MemberRow, {
    where: { workspace_id, user_id },
    lock: { mode: 'pessimistic_read' },
  });
  if (!member) throw workspaceNotFound();
  if (least === 'admin' && member.role === 'member') throw new RetinueError('forbidden', 'You are no longer an admin.');
  return lockToken(transaction, token_id!);
}
