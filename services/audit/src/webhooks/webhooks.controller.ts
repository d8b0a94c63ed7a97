import { isIP } from 'node:net';
import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  causedBy,
  createWebhook,
  DEFAULT_SECRET_OVERLAP_HOURS,
  deleteWebhook,
  getWebhook,
  listWebhookEvents,
  listWebhooks,
  MAX_WEBHOOKS,
  RetinueError,
  rotateWebhookSecret,
  updateWebhook,
  WEBHOOK_EVENTS,
  type CreateWebhook,
  type InWorkspace,
  type Member,
  type RotateWebhookSecret,
  type UpdateWebhook,
  type Webhook,
  type WebhookRef,
} from '@retinue/contracts';
import { readHttpUrl } from '@retinue/fetching';
import { Keyring } from '@retinue/secrets';
import { claimId, shownOnce, Store } from '@retinue/store';
import { WebhookSender } from './webhook-sender.js';
import { ENDPOINT, newSecret } from './endpoint.js';
import { findWebhook, WEBHOOK_COLUMNS, type WebhookRow } from './webhook-rows.js';

function readEvents(events: string[]): string[] {
  if (events.length === 0) throw RetinueError.invalid('events', 'must name at least one type of event, or *');
  return [...new Set(events)];
}

@Controller()
export class WebhooksController {
  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
    private readonly sender: WebhookSender,
  ) {}

  @Handles(listWebhookEvents)
  events() {
    return Promise.resolve({
      items: Object.entries(WEBHOOK_EVENTS).map(([type, fields]) => ({ type, fields: [...fields] })),
    });
  }

  @Handles(listWebhooks)
  async list({ workspace_id }: InWorkspace) {
    const rows = await this.store.query<WebhookRow>(
      `SELECT ${WEBHOOK_COLUMNS} FROM webhooks WHERE workspace_id = $1 ORDER BY created_at`,
      [workspace_id],
    );
    return { items: rows.map((row) => this.view(row)) };
  }

  @Handles(getWebhook)
  async get(ref: WebhookRef) {
    return this.view(await findWebhook(this.store, ref));
  }

  @Handles(createWebhook)
  create(input: CreateWebhook, actor: Member) {
    const { workspace_id } = input;
    const { href: url, host } = this.readUrl(input.url);
    const [events, name, secret] = [readEvents(input.events), input.name ?? host, newSecret()];
    return this.store.transaction(async (transaction) => {
      const { id, repeated } = await claimId(transaction, createWebhook, input, actor);
      if (repeated) throw shownOnce('webhook', id);
      await transaction.lock(`webhooks.${workspace_id}`);
      const [row] = await transaction.query<WebhookRow>(
        `INSERT INTO webhooks (id, workspace_id, name, events, sealed_endpoint) SELECT $1, $2, $3, $4, $5
         WHERE (SELECT count(*) FROM webhooks WHERE workspace_id = $2) < ${MAX_WEBHOOKS} RETURNING ${WEBHOOK_COLUMNS}`,
        [id, workspace_id, name, events, ENDPOINT.seal(this.keyring, id, { url, secret })],
      );
      if (!row)
        throw new RetinueError('too_many_webhooks', `A workspace can have ${MAX_WEBHOOKS} webhooks. Delete one first.`);
      transaction.emit('webhook.created', causedBy(actor), { webhook_id: id, name, host, events });
      return { ...this.view(row), secret };
    });
  }

  @Handles(updateWebhook)
  async update({ workspace_id, webhook_id, ...changes }: UpdateWebhook, actor: Member) {
    const url = changes.url === undefined ? undefined : this.readUrl(changes.url).href;
    const events = changes.events && readEvents(changes.events);
    const webhook = await this.store.transaction(async (transaction) => {
      const before = await findWebhook(transaction, { workspace_id, webhook_id }, 'FOR NO KEY UPDATE');
      const endpoint = ENDPOINT.open(this.keyring, webhook_id, before.sealed_endpoint);
      const moved = url && url !== endpoint.url ? ENDPOINT.seal(this.keyring, webhook_id, { ...endpoint, url }) : null;
      const { enabled = before.enabled } = changes;
      const startsAfresh = moved !== null || (enabled && !before.enabled);
      const [row] = await transaction.query<WebhookRow>(
        `UPDATE webhooks SET name = coalesce($2, name), events = coalesce($3, events), sealed_endpoint = coalesce($4, sealed_endpoint),
           disabled_reason = $5, failing_since = CASE WHEN NOT $6 THEN failing_since END,
           paused_until = CASE WHEN NOT $6 THEN paused_until END, updated_at = now()
         WHERE id = $1 RETURNING ${WEBHOOK_COLUMNS}`,
        [webhook_id, changes.name, events, moved, enabled ? null : (before.disabled_reason ?? 'admin'), startsAfresh],
      );
      const after = this.view(row!);
      const fields = Object.entries(changes).flatMap(([field, value]) => (value === undefined ? [] : [field]));
      transaction.emit('webhook.updated', causedBy(actor), {
        webhook_id,
        name: after.name,
        host: new URL(after.url).host,
        fields,
        enabled,
      });
      return after;
    });
    this.sender.wake(webhook_id);
    return webhook;
  }

  @Handles(rotateWebhookSecret)
  rotate({ overlap_hours = DEFAULT_SECRET_OVERLAP_HOURS, ...ref }: RotateWebhookSecret, actor: Member) {
    return this.store.transaction(async (transaction) => {
      const { id, name, sealed_endpoint } = await findWebhook(transaction, ref, 'FOR NO KEY UPDATE');
      const { url, secret: previous_secret } = ENDPOINT.open(this.keyring, id, sealed_endpoint);
      const secret = newSecret();
      const [row] = await transaction.query<WebhookRow>(
        `UPDATE webhooks SET sealed_endpoint = $2, previous_secret_expires_at = now() + make_interval(hours => nullif($3, 0)),
           updated_at = now() WHERE id = $1 RETURNING ${WEBHOOK_COLUMNS}`,
        [id, ENDPOINT.seal(this.keyring, id, { url, secret, previous_secret }), overlap_hours],
      );
      transaction.emit('webhook.secret_rotated', causedBy(actor), { webhook_id: id, name, overlap_hours });
      return { ...this.view(row!), secret };
    });
  }

  @Handles(deleteWebhook)
  delete(ref: WebhookRef, actor: Member) {
    return this.store.transaction(async (transaction) => {
      const row = await findWebhook(transaction, ref, 'FOR NO KEY UPDATE');
      // The long part comes first, since the audit log waits for a webhook whose row is being deleted.
      await transaction.query('DELETE FROM deliveries WHERE webhook_id = $1', [row.id]);
      await transaction.query('DELETE FROM webhooks WHERE id = $1', [row.id]);
      transaction.emit('webhook.deleted', causedBy(actor), { webhook_id: row.id, name: row.name });
      return this.view(row);
    });
  }

  private view({ sealed_endpoint, ...row }: WebhookRow): Webhook {
    return { ...row, url: ENDPOINT.open(this.keyring, row.id, sealed_endpoint).url };
  }

  /** An address can be judged now. A name is judged at each connection, by what it then resolves to. */
  private readUrl(text: string): URL {
    const url = readHttpUrl(text, 'url');
    const host = url.hostname.replaceAll(/[[\]]/g, '');
    if (isIP(host) && !this.sender.mayReach(host))
      throw RetinueError.invalid('url', "is a private or local address, which this server's operator has not allowed");
    return url;
  }
}
