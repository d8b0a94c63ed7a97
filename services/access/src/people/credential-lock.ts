import { RetinueError, type Person } from '@retinue/contracts';
import type { Transaction } from '@retinue/store';
import { TokenRow } from './token.entity.js';

/** Take this to revoke all of a person's credentials, or to make one from another, so that none slips past a revocation. */
export const lockCredentials = (transaction: Transaction, userId: string) => transaction.lock(`credentials ${userId}`);

export async function refuseIfRevoked({ manager }: Transaction, { token_id }: Pick<Person, 'token_id'>): Promise<void> {
  if (!(await manager.existsBy(TokenRow, { id: token_id })))
    throw new RetinueError('unauthenticated', 'This token has just been revoked.');
}

/** Keeps the caller's token from being revoked with the rest before the commit, or refuses if it has been. */
export async function holdToken(transaction: Transaction, person: Person): Promise<void> {
  await lockCredentials(transaction, person.user_id);
  await refuseIfRevoked(transaction, person);
}
