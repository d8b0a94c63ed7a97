import { Injectable } from '@nestjs/common';
import { MAX_ATTEMPTS_LOGGED, type WebhookAttempt } from '@retinue/contracts';
import { Store, type Transaction } from '@retinue/store';
import type { Verdict } from './verdict.js';

/** A delivery that this replica is to attempt, with its webhook as it was at that moment. */
export interface Claim {
  id: string;
  webhook_id: string;
  event_id: string;
  body: string;
  /** Counts this one, and names it: the outcome of a claim that has been overtaken is dropped. */
  tries: number;
  is_manual: boolean;
  is_disabled: boolean;
  signs_twice: boolean;
  sealed_endpoint: string;
}

const fromNow = (milliseconds: string): string => `now() + ${milliseconds}::float8 * interval '1 millisecond'`;
const IS_UNPAUSED = '(w.paused_until IS NULL OR w.paused_until <= now())';

/** Keeps each delivery's progress in Postgres, which is the truth. */
@Injectable()
export class DeliveryProgress {
  constructor(private readonly store: Store) {}

  /** A claim only moves the next attempt on, so that of a process that dies comes due again by itself. */
  claim(webhookId: string, count: number, leaseMs: number): Promise<Claim[]> {
    return this.store.query<Claim>(
      `UPDATE deliveries d SET tries = tries + 1, next_attempt_at = ${fromNow('$3')} FROM webhooks w
       WHERE w.id = $1 AND ${IS_UNPAUSED} AND d.id = ANY(ARRAY(
         SELECT id FROM deliveries WHERE webhook_id = $1 AND next_attempt_at <= now()
         ORDER BY next_attempt_at LIMIT $2 FOR UPDATE SKIP LOCKED))
       RETURNING d.id, webhook_id, event_id, payload::text AS body, tries, is_manual, sealed_endpoint,
         disabled_reason IS NOT NULL AS is_disabled, (previous_secret_expires_at > now()) IS TRUE AS signs_twice`,
      [webhookId, count, leaseMs],
    );
  }

  async release({ id, tries }: Claim): Promise<void> {
    await this.store.query(
      `UPDATE deliveries SET next_attempt_at = now() WHERE id = $1 AND tries = $2 AND status = 'pending'`,
      [id, tries],
    );
  }

  async webhooksWithWorkDue(): Promise<string[]> {
    const rows = await this.store.query<{ id: string }>(
      `SELECT id FROM webhooks w WHERE ${IS_UNPAUSED}
       AND (SELECT min(next_attempt_at) FROM deliveries WHERE webhook_id = w.id) <= now()`,
    );
    return rows.map(({ id }) => id);
  }

  settle(claim: Claim, attempt: Omit<WebhookAttempt, 'ended_at'>, verdict: Verdict): Promise<void> {
    const { id, webhook_id, tries, sealed_endpoint } = claim;
    const retry = verdict.kind === 'retry' ? verdict : undefined;
    return this.store.transaction(async (transaction) => {
      // The webhook's row comes first, as it does when it is deleted. An answer from an earlier URL says nothing of it.
      await transaction.query(
        `UPDATE webhooks SET failing_since = CASE WHEN $3 THEN coalesce(failing_since, now()) END,
           paused_until = greatest(paused_until, ${fromNow('$4')})
         WHERE id = $1 AND sealed_endpoint = $2 AND ($4::float8 IS NOT NULL OR $3 = (failing_since IS NULL))`,
        [webhook_id, sealed_endpoint, verdict.kind !== 'delivered', ('pauseMs' in verdict && verdict.pauseMs) || null],
      );
      if (verdict.kind === 'failed' && verdict.disable) await this.disable(transaction, claim, verdict.disable);
      await transaction.query(
        `UPDATE deliveries SET status = $3, next_attempt_at = ${fromNow('$4')}, ended_at = CASE WHEN $4::float8 IS NULL THEN now() END,
           attempts = CASE WHEN jsonb_array_length(attempts) < ${MAX_ATTEMPTS_LOGGED} THEN attempts ELSE attempts - 0 END
             || jsonb_build_array($5::jsonb || jsonb_build_object('ended_at', now()))
         WHERE id = $1 AND tries = $2`,
        [id, tries, retry ? 'pending' : verdict.kind, retry?.waitMs, JSON.stringify(attempt)],
      );
    });
  }

  /** One event that a receiver cannot digest does not disable it: `failing` takes no success since the first attempt. */
  private async disable(transaction: Transaction, claim: Claim, reason: 'gone' | 'failing'): Promise<void> {
    const { id, webhook_id, sealed_endpoint } = claim;
    const [disabled] = await transaction.query<{ workspace_id: string; name: string }>(
      `UPDATE webhooks SET disabled_reason = $3, updated_at = now()
       WHERE id = $1 AND sealed_endpoint = $2 AND disabled_reason IS NULL AND ($3 = 'gone'
         OR failing_since <= (SELECT (attempts -> 0 ->> 'ended_at')::timestamptz FROM deliveries WHERE id = $4))
       RETURNING workspace_id, name`,
      [webhook_id, sealed_endpoint, reason, id],
    );
    if (disabled) transaction.emit('webhook.disabled', disabled, { webhook_id, name: disabled.name, reason });
  }
}
