import { RetinueError, type WebhookRef } from '@retinue/contracts';
import type { Sql, Transaction } from '@retinue/store';
import type { FindOneOptions } from 'typeorm';
import { WebhookRow } from './webhook.entity.js';

export async function findWebhook(
  { manager }: Sql,
  { workspace_id, webhook_id }: WebhookRef,
  lock?: FindOneOptions['lock'],
): Promise<WebhookRow> {
  const row = await manager.findOne(WebhookRow, { where: { workspace_id, id: webhook_id }, lock });
  if (!row) throw new RetinueError('webhook_not_found', 'This workspace has no such webhook.');
  return row;
}

/** This lock holds off other edits, and lets deliveries be added meanwhile. */
export const lockWebhook = (transaction: Transaction, ref: WebhookRef): Promise<WebhookRow> =>
  findWebhook(transaction, ref, { mode: 'for_no_key_update' });
