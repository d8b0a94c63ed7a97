import { RetinueError, workspaceNotFound, type Member, type Role } from '@retinue/contracts';
import type { Transaction } from '@retinue/store';
import { refuseIfRevoked } from '../people/accounts.js';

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
  const [member] = await transaction.query<{ role: Role }>(
    'SELECT role FROM members WHERE workspace_id = $1 AND user_id = $2 FOR SHARE',
    [workspace_id, user_id],
  );
  if (!member) throw workspaceNotFound();
  if (least === 'admin' && member.role === 'member') throw new RetinueError('forbidden', 'You are no longer an admin.');
  await refuseIfRevoked(transaction, { token_id });
}
