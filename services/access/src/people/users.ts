import { randomUUID } from 'node:crypto';
import type { Sql, Transaction } from '@retinue/store';
import { UserRow } from './user.entity.js';

type NewUser = Pick<UserRow, 'email' | 'email_proved'> & { name?: string };

export async function addUser({ manager }: Transaction, { email, email_proved, name }: NewUser): Promise<UserRow> {
  const id = randomUUID();
  await manager.insert(UserRow, { id, email, email_proved, name: name ?? email.split('@')[0]! });
  return manager.findOneByOrFail(UserRow, { id });
}

/** Returns the accounts with this address: the one that has proved it, if any, and then the others from the oldest. */
export const accountsOf = ({ manager }: Sql, email: string): Promise<UserRow[]> =>
  manager.find(UserRow, { where: { email }, order: { email_proved: 'DESC', position: 'ASC' } });

/** The first account is the only one that the operator made. */
export async function firstOwner({ manager }: Sql): Promise<UserRow | undefined> {
  const [first] = await manager.find(UserRow, { order: { position: 'ASC' }, take: 1 });
  return first;
}
