import type { Store } from '@retinue/store';
import { logAttempt, type Attempt, type Claim } from './deliveries.queries.js';
import { DeliveryRow } from './delivery.entity.js';
import type { Verdict } from './verdict.js';
import { disableWebhook, noteHealth } from './webhooks.queries.js';

/** Ends a claim's lease with no attempt logged, so that the delivery is due at once. */
export async function release({ manager }: Store, { id, tries }: Claim): Promise<void> {
  await manager.update(DeliveryRow, { id, tries, status: 'pending' }, { next_attempt_at: () => 'now()' });
}

/** Stores an attempt, and all that follows from it for the delivery and its webhook. */
export function settle(store: Store, claim: Claim, attempt: Attempt, verdict: Verdict): Promise<void> {
  return store.transaction(async (transaction) => {
    // The webhook's row is locked first, as it is when the webhook is deleted.
    const pauseMs = ('pauseMs' in verdict && verdict.pauseMs) || null;
    await noteHealth(transaction, claim, verdict.kind !== 'delivered', pauseMs);
    if (verdict.kind === 'failed' && verdict.disable) {
      const reason = verdict.disable;
      const disabled = await disableWebhook(transaction, claim, reason);
      if (disabled)
        transaction.emit('webhook.disabled', disabled, { webhook_id: claim.webhook_id, name: disabled.name, reason });
    }
    await logAttempt(
      transaction,
      claim,
      attempt,
      verdict.kind === 'retry' ? { status: 'pending', retryInMs: verdict.waitMs } : { status: verdict.kind },
    );
  });
}
