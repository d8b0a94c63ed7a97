import { randomUUID } from 'node:crypto';
import type { Transaction } from '@retinue/store';
import { UserRow } from './user.entity.js';

export async function addUser({ manager }: Transaction, email: string, name = email.split('@')[0]!): Promise<UserRow> {
  const id = randomUUID();
  await manager.insert(UserRow, { id, email, name });
  return manager.findOneByOrFail(UserRow, { id });
}
