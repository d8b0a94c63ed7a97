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
  type JsonObject,
  type ListWebhookDeliveries,
  type Member,
  type WebhookDelivery,
  type WebhookDeliveryRef,
  type WebhookRef,
} from '@retinue/contracts';
import { claimId, Store, type Sql, type Transaction } from '@retinue/store';
import { LessThan, type FindOneOptions } from 'typeorm';
import { DeliveryRow } from './delivery.entity.js';
import { findWebhook, lockWebhook } from './find-webhook.js';
import { envelope } from './payload.js';
import { WebhookSender } from './webhook-sender.js';
import { WebhookRow } from './webhook.entity.js';

function view(row: DeliveryRow): WebhookDelivery & { position: string } {
  // Postgres writes a time into JSON in its own zone.
  const attempts = row.attempts.map((attempt) => ({ ...attempt, ended_at: new Date(attempt.ended_at).toISOString() }));
  return { ...row, payload: row.payload as JsonObject, attempts };
}

async function findDelivery({ manager }: Sql, webhook_id: string, id: string, lock?: FindOneOptions['lock']) {
  const row = await manager.findOne(DeliveryRow, { where: { webhook_id, id }, lock });
  if (!row) throw new RetinueError('delivery_not_found', 'This webhook has no such delivery, or it is no longer kept.');
  return row;
}

@Controller()
export class DeliveriesController {
  constructor(
    private readonly store: Store,
    private readonly sender: WebhookSender,
  ) {}

  @Handles(listWebhookDeliveries)
  async list({ status, cursor, limit = DEFAULT_PAGE_SIZE, ...ref }: ListWebhookDeliveries) {
    const { id: webhook_id } = await findWebhook(this.store, ref);
    const rows = await this.store.manager.find(DeliveryRow, {
      where: { webhook_id, ...(status && { status }), ...(cursor && { position: LessThan(cursor) }) },
      order: { position: 'DESC' },
      take: limit + 1,
    });
    return toPage(rows.map(view), limit);
  }

  @Handles(getWebhookDelivery)
  async get(ref: WebhookDeliveryRef) {
    const { id } = await findWebhook(this.store, ref);
    return view(await findDelivery(this.store, id, ref.delivery_id));
  }

  @Handles(testWebhook)
  test(ref: WebhookRef, actor: Member) {
    const { webhook_id } = ref;
    const { id, repeated } = claimId(ref);
    const event = { ...newEvent('webhook.tested', causedBy(actor), { webhook_id }), type: 'webhook.test' };
    return this.sendNow(ref, id, async (transaction) => {
      if (repeated && (await transaction.manager.existsBy(DeliveryRow, { id }))) return;
      await transaction.manager.insert(DeliveryRow, {
        id,
        webhook_id,
        event_id: event.id,
        event_type: event.type,
        payload: envelope(event, { webhook_id }),
        is_manual: true,
      });
      transaction.emit('webhook.tested', causedBy(actor), { webhook_id });
    });
  }

  /** A pending delivery keeps the rest of its retries, unless its webhook is disabled. */
  @Handles(redeliverWebhook)
  redeliver(ref: WebhookDeliveryRef, actor: Member) {
    const { webhook_id, delivery_id: id } = ref;
    return this.sendNow(ref, id, async (transaction, webhook) => {
      const before = await findDelivery(transaction, webhook_id, id, { mode: 'for_no_key_update' });
      const is_manual = before.is_manual || before.status !== 'pending' || webhook.disabled_reason !== null;
      await transaction.manager.update(
        DeliveryRow,
        { id },
        { is_manual, status: 'pending', next_attempt_at: () => 'now()', ended_at: null },
      );
      transaction.emit('webhook.redelivered', causedBy(actor), { webhook_id, delivery_id: id });
    });
  }

  /** An admin who asks for an attempt also ends a pause that the receiver had asked for. */
  private async sendNow(
    ref: WebhookRef,
    deliveryId: string,
    makeDue: (transaction: Transaction, webhook: WebhookRow) => Promise<void>,
  ) {
    const delivery = await this.store.transaction(async (transaction) => {
      const webhook = await lockWebhook(transaction, ref);
      await transaction.manager.update(WebhookRow, { id: webhook.id }, { paused_until: null });
      await makeDue(transaction, webhook);
      return findDelivery(transaction, webhook.id, deliveryId);
    });
    this.sender.wake(delivery.webhook_id);
    return view(delivery);
  }
}
