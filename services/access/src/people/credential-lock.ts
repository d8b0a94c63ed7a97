import { RetinueError, type Person } from '@retinue/contracts';
import type { Transaction } from '@retinue/store';
import { TokenRow } from './token.entity.js';

/** Take this to revoke all of a person's credentials, or to make one from another, so that none slips past a revocation. */
export const lockCredentials = (transaction: Transaction, userId: string) => transaction.lock(`credentials ${userId}`);

/** Keeps a token from being revoked before the commit, or refuses if it has been. */
export async function lockToken({ manager }: Transaction, id: string): Promise<TokenRow> {
  const token = await manager.findOne(TokenRow, { where: { id }, lock: { mode: 'for_key_share' } });
  if (!token) throw new RetinueError('unauthenticated', 'This token has just been revoked.');
  return token;
}

/** Returns the caller's token, and keeps all of the person's credentials as they are until the commit. */
export async function holdToken(transaction: Transaction, { user_id, token_id }: Person): Promise<TokenRow> {
  await lockCredentials(transaction, user_id);
  return lockToken(transaction, token_id!);
}
