import { createHash, randomUUID } from 'node:crypto';
import { RetinueError, type Member, type Operation, type Person, type RunActor } from '@retinue/contracts';
import { OlderThan } from './columns.js';
import { IdempotencyKeyRow } from './idempotency-key.entity.js';
import { claimKey } from './idempotency.queries.js';
import type { Sql, Store } from './store.js';

const digest = (value: unknown): Buffer => createHash('sha256').update(JSON.stringify(value, sortKeys)).digest();

const sortKeys = (_: string, value: unknown): unknown =>
  typeof value === 'object' && value !== null && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)))
    : value;

/**
 * The id for what a call creates. Calls that share an idempotency key get the same id,
 * so the resource's primary key decides between them, even when they race.
 */
export async function claimId(
  sql: Sql,
  operation: Operation,
  input: { idempotency_key?: string },
  actor: Pick<Person, 'kind' | 'user_id'> | Member | RunActor,
): Promise<{ id: string; repeated: boolean }> {
  const id = randomUUID();
  if (input.idempotency_key === undefined) return { id, repeated: false };
  const inputHash = digest(input);
  const scope = actor.kind === 'person' ? null : actor.workspace_id;
  const caller = actor.kind === 'run' ? actor.conversation_id : actor.user_id;
  const key_hash = digest([operation.name, caller, scope, input.idempotency_key]);
  const claim = await claimKey(sql, { key_hash, input_hash: inputHash, resource_id: id });
  if (!claim.input_hash.equals(inputHash)) {
    throw new RetinueError('idempotency_key_reused', 'This idempotency key was already used for a different request.');
  }
  return { id: claim.resource_id, repeated: claim.resource_id !== id };
}

/** The answer to a repeated call whose first reply held a secret, of which only a hash is kept. */
export const shownOnce = (what: string, id: string): RetinueError =>
  new RetinueError('already_created', `This request already created the ${what} ${id}, which cannot be shown again.`);

export async function forgetOldKeys(store: Store): Promise<void> {
  await store.longTransaction(({ manager }) =>
    manager.delete(IdempotencyKeyRow, { created_at: OlderThan('24 hours') }),
  );
}
