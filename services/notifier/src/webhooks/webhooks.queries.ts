import type { Sql } from '@retinue/store';

/** Stores an endpoint with a new secret. The old one signs too for `overlapHours`, by Postgres's clock. */
export const storeRotatedSecret = (sql: Sql, id: string, sealed: string, overlapHours: number): Promise<unknown> =>
  sql.query(
    `UPDATE webhooks SET sealed_endpoint = $2, updated_at = now(),
       previous_secret_expires_at = now() + make_interval(hours => nullif($3, 0))
     WHERE id = $1`,
    [id, sealed, overlapHours],
  );

/** An answer from an earlier URL says nothing of the webhook, so what follows from one names the endpoint that gave it. */
interface Answerer {
  webhook_id: string;
  sealed_endpoint: string;
}

/** Notes whether the receiver is failing, and a pause that it asked for. The row is written only if that is news. */
export const noteHealth = (sql: Sql, from: Answerer, isFailing: boolean, pauseMs: number | null): Promise<unknown> =>
  sql.query(
    `UPDATE webhooks SET failing_since = CASE WHEN $3 THEN coalesce(failing_since, now()) END,
       paused_until = greatest(paused_until, now() + $4::float8 * interval '1 millisecond')
     WHERE id = $1 AND sealed_endpoint = $2 AND ($4::float8 IS NOT NULL OR $3 = (failing_since IS NULL))`,
    [from.webhook_id, from.sealed_endpoint, isFailing, pauseMs],
  );

/**
 * Disables a webhook, and returns it if that happened now. One event that a receiver cannot digest is not enough:
 * `failing` holds only if nothing has succeeded since the delivery's first attempt.
 */
export async function disableWebhook(sql: Sql, delivery: Answerer & { id: string }, reason: 'gone' | 'failing') {
  const [disabled] = await sql.query<{ workspace_id: string; name: string }>(
    `UPDATE webhooks SET disabled_reason = $3, updated_at = now()
     WHERE id = $1 AND sealed_endpoint = $2 AND disabled_reason IS NULL AND ($3 = 'gone'
       OR failing_since <= (SELECT (attempts -> 0 ->> 'ended_at')::timestamptz FROM deliveries WHERE id = $4))
     RETURNING workspace_id, name`,
    [delivery.webhook_id, delivery.sealed_endpoint, reason, delivery.id],
  );
  return disabled;
}
