import type { IdempotencyKeyRow } from './idempotency-key.entity.js';
import type { Sql } from './store.js';

type Wanted = Pick<IdempotencyKeyRow, 'key_hash' | 'input_hash' | 'resource_id'>;

/**
 * Leases a key that is new, or whose call was interrupted, and returns the id that goes with it. Returns nothing if the
 * key's call is under way, has been answered or had other input.
 */
export async function leaseKey(sql: Sql, wanted: Wanted, leaseMs: number): Promise<string | undefined> {
  const [leased] = await sql.query<{ resource_id: string }>(
    `INSERT INTO idempotency_keys AS k (key_hash, input_hash, resource_id, leased_until)
     VALUES ($1, $2, $3, now() + $4 * interval '1 ms')
     ON CONFLICT (key_hash) DO UPDATE SET leased_until = excluded.leased_until
     WHERE k.input_hash = excluded.input_hash AND k.sealed_reply IS NULL
       AND (k.leased_until IS NULL OR k.leased_until < now())
     RETURNING resource_id`,
    [wanted.key_hash, wanted.input_hash, wanted.resource_id, leaseMs],
  );
  return leased?.resource_id;
}

export async function renewLease(sql: Sql, keyHash: Buffer, leaseMs: number): Promise<void> {
  await sql.query(
    `UPDATE idempotency_keys SET leased_until = now() + $2 * interval '1 ms'
     WHERE key_hash = $1 AND leased_until IS NOT NULL`,
    [keyHash, leaseMs],
  );
}

/** Without a reply, the next repeat takes the call up again. */
export async function endLease(sql: Sql, keyHash: Buffer, sealedReply: string | null): Promise<void> {
  await sql.query(
    'UPDATE idempotency_keys SET leased_until = NULL, sealed_reply = $2 WHERE key_hash = $1 AND sealed_reply IS NULL',
    [keyHash, sealedReply],
  );
}
