import { MAX_ATTEMPTS_LOGGED, type JsonObject, type WebhookAttempt, type WebhookDelivery } from '@retinue/contracts';
import type { Sql } from '@retinue/store';

export interface OfferedEvent {
  id: string;
  workspace_id: string;
  type: string;
  created_at: string;
  /** A webhook gets the event if its `events` has any of these. */
  choices: string[];
  payload: JsonObject;
}

/**
 * Adds a delivery for each enabled webhook that has chosen each event, unless it has one, and returns those webhooks.
 * The lock passes over a webhook that is being deleted, where the foreign key would fail the whole statement.
 */
export function addDeliveries(sql: Sql, events: OfferedEvent[]): Promise<{ id: string; workspace_id: string }[]> {
  return sql.query(
    `WITH added AS (
       INSERT INTO deliveries (webhook_id, event_id, event_type, payload)
       SELECT w.id, e.id, e.type, e.payload
       FROM json_to_recordset($1) e (id uuid, workspace_id uuid, type text, created_at text, choices text[], payload json)
       JOIN webhooks w ON w.workspace_id = e.workspace_id AND w.disabled_reason IS NULL AND w.events && e.choices
       ORDER BY e.created_at, e.id, w.id FOR KEY SHARE OF w
       ON CONFLICT (event_id, webhook_id) DO NOTHING RETURNING webhook_id
     )
     SELECT id, workspace_id FROM webhooks WHERE id IN (SELECT webhook_id FROM added)`,
    [JSON.stringify(events)],
  );
}

/** A claim is a delivery that this replica is to attempt, with its webhook as it was at that moment. */
export interface Claim {
  id: string;
  workspace_id: string;
  webhook_id: string;
  event_id: string;
  body: string;
  /** The count includes this attempt, and names it: the outcome of a claim that has been overtaken is dropped. */
  tries: number;
  is_manual: boolean;
  is_disabled: boolean;
  signs_twice: boolean;
  sealed_endpoint: string;
}

/** Claims deliveries that are due. That only moves their next attempt on, so they come due again if this process dies. */
export const claimDeliveries = (sql: Sql, webhookId: string, count: number, leaseMs: number): Promise<Claim[]> =>
  sql.query(
    `UPDATE deliveries d SET tries = tries + 1, next_attempt_at = now() + $3::float8 * interval '1 millisecond'
     FROM webhooks w
     WHERE w.id = $1 AND (w.paused_until IS NULL OR w.paused_until <= now()) AND d.id = ANY(ARRAY(
       SELECT id FROM deliveries WHERE webhook_id = $1 AND next_attempt_at <= now()
       ORDER BY next_attempt_at LIMIT $2 FOR UPDATE SKIP LOCKED))
     RETURNING d.id, w.workspace_id, webhook_id, event_id, payload::text AS body, tries, is_manual, sealed_endpoint,
       disabled_reason IS NOT NULL AS is_disabled, (previous_secret_expires_at > now()) IS TRUE AS signs_twice`,
    [webhookId, count, leaseMs],
  );

/** Finds the webhooks that have a delivery due, with one probe of the index for each. */
export async function webhooksWithWorkDue(sql: Sql): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `SELECT id FROM webhooks w WHERE (paused_until IS NULL OR paused_until <= now())
     AND (SELECT min(next_attempt_at) FROM deliveries WHERE webhook_id = w.id) <= now()`,
  );
  return rows.map(({ id }) => id);
}

export type Attempt = Omit<WebhookAttempt, 'ended_at'>;

/** Logs a claim's attempt, in place of the oldest if the log is full. Without `retryInMs`, the delivery has ended. */
export const logAttempt = (
  sql: Sql,
  { id, tries }: Claim,
  attempt: Attempt,
  { status, retryInMs }: { status: WebhookDelivery['status']; retryInMs?: number },
): Promise<unknown> =>
  sql.query(
    `UPDATE deliveries SET status = $3, next_attempt_at = now() + $4::float8 * interval '1 millisecond',
       ended_at = CASE WHEN $4::float8 IS NULL THEN now() END,
       attempts = CASE WHEN jsonb_array_length(attempts) < $6 THEN attempts ELSE attempts - 0 END
         || jsonb_build_array($5::jsonb || jsonb_build_object('ended_at', now()))
     WHERE id = $1 AND tries = $2`,
    [id, tries, status, retryInMs, JSON.stringify(attempt), MAX_ATTEMPTS_LOGGED],
  );

/** Deletes up to `limit` deliveries that ended longer ago than `keptMs`, and says how many. */
export async function forgetDeliveries(sql: Sql, keptMs: number, limit: number): Promise<number> {
  const forgotten = await sql.query(
    `DELETE FROM deliveries WHERE id = ANY(ARRAY(
       SELECT id FROM deliveries WHERE ended_at < now() - $1 * interval '1 millisecond'
       ORDER BY ended_at LIMIT $2 FOR UPDATE SKIP LOCKED))
     RETURNING 1`,
    [keptMs, limit],
  );
  return forgotten.length;
}
