import type { IdempotencyKeyRow } from './idempotency-key.entity.js';
import type { Sql } from './store.js';

type Claim = Omit<IdempotencyKeyRow, 'created_at'>;

/** Stores a claim, unless its key has one. Returns whichever claim the key then has, even when two calls race. */
export async function claimKey(sql: Sql, { key_hash, input_hash, resource_id }: Claim): Promise<Claim> {
  const [claim] = await sql.query<Claim>(
    `INSERT INTO idempotency_keys (key_hash, input_hash, resource_id) VALUES ($1, $2, $3)
     ON CONFLICT (key_hash) DO UPDATE SET key_hash = excluded.key_hash
     RETURNING key_hash, input_hash, resource_id`,
    [key_hash, input_hash, resource_id],
  );
  return claim!;
}
