import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  causedBy,
  DEFAULT_PAGE_SIZE,
  getWebhookDelivery,
  listWebhookDeliveries,
  newEvent,
  redeliverWebhook,
  RetinueError,
  testWebhook,
  toPage,
  type ListWebhookDeliveries,
  type Member,
  type WebhookDelivery,
  type WebhookDeliveryRef,
  type WebhookRef,
} from '@retinue/contracts';
import { conditionsOf, Store, type Transaction } from '@retinue/store';
import { WebhookSender } from './webhook-sender.js';
import { envelope } from './payload.js';
import { findWebhook } from './webhook-rows.js';

type DeliveryRow = WebhookDelivery & { position: string };

function view(row: DeliveryRow | undefined): DeliveryRow {
  if (!row) throw new RetinueError('delivery_not_found', 'This webhook has no such delivery, or it is no longer kept.');
  // Postgres writes a time into JSON in its own zone.
  const attempts = row.attempts.map((attempt) => ({ ...attempt, ended_at: new Date(attempt.ended_at).toISOString() }));
  return { ...row, attempts };
}

@Controller()
export class DeliveriesController {
  constructor(
    private readonly store: Store,
    private readonly sender: WebhookSender,
  ) {}

  @Handles(listWebhookDeliveries)
  async list({ status, cursor, limit = DEFAULT_PAGE_SIZE, ...ref }: ListWebhookDeliveries) {
    const parameters = [(await findWebhook(this.store, ref)).id, limit + 1];
    const filters = conditionsOf({ 'status = ?': status, 'position < ?': cursor }, parameters);
    const rows = await this.store.query<DeliveryRow>(
      `SELECT * FROM deliveries WHERE webhook_id = $1 ${filters} ORDER BY position DESC LIMIT $2`,
      parameters,
    );
    return toPage(rows.map(view), limit);
  }

  @Handles(getWebhookDelivery)
  async get(ref: WebhookDeliveryRef) {
    const { id } = await findWebhook(this.store, ref);
    const [row] = await this.store.query<DeliveryRow>('SELECT * FROM deliveries WHERE webhook_id = $1 AND id = $2', [
      id,
      ref.delivery_id,
    ]);
    return view(row);
  }

  @Handles(testWebhook)
  test(ref: WebhookRef, actor: Member) {
    const { webhook_id } = ref;
    const event = { ...newEvent('webhook.tested', causedBy(actor), { webhook_id }), type: 'webhook.test' };
    return this.sendNow(ref, (transaction) => {
      transaction.emit('webhook.tested', causedBy(actor), { webhook_id });
      return transaction.query(
        'INSERT INTO deliveries (webhook_id, event_id, event_type, payload, is_manual) VALUES ($1, $2, $3, $4, true) RETURNING *',
        [webhook_id, event.id, event.type, JSON.stringify(envelope(event, { webhook_id }))],
      );
    });
  }

  /** A pending delivery keeps the rest of its retries, unless its webhook is disabled. */
  @Handles(redeliverWebhook)
  redeliver(ref: WebhookDeliveryRef, actor: Member) {
    const { webhook_id, delivery_id } = ref;
    return this.sendNow(ref, (transaction, enabled) => {
      transaction.emit('webhook.redelivered', causedBy(actor), { webhook_id, delivery_id });
      return transaction.query(
        `UPDATE deliveries SET is_manual = is_manual OR status <> 'pending' OR NOT $3, status = 'pending', next_attempt_at = now(),
           ended_at = NULL WHERE webhook_id = $1 AND id = $2 RETURNING *`,
        [webhook_id, delivery_id, enabled],
      );
    });
  }

  /** An admin who asks for an attempt also ends a pause that the receiver had asked for. */
  private async sendNow(
    ref: WebhookRef,
    makeDue: (transaction: Transaction, enabled: boolean) => Promise<DeliveryRow[]>,
  ) {
    const delivery = await this.store.transaction(async (transaction) => {
      const { id, enabled } = await findWebhook(transaction, ref, 'FOR NO KEY UPDATE');
      await transaction.query('UPDATE webhooks SET paused_until = NULL WHERE id = $1', [id]);
      return view((await makeDue(transaction, enabled))[0]);
    });
    this.sender.wake(delivery.webhook_id);
    return delivery;
  }
}
