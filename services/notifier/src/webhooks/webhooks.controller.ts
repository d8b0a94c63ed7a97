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
import { DeliveryRow } from './delivery.entity.js';
import { ENDPOINT, newSecret } from './endpoint.js';
import { findWebhook, lockWebhook } from './find-webhook.js';
import { WebhookSender } from './webhook-sender.js';
import { WebhookRow } from './webhook.entity.js';
import { storeRotatedSecret } from './webhooks.queries.js';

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
    const rows = await this.store.manager.find(WebhookRow, { where: { workspace_id }, order: { created_at: 'ASC' } });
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
      const { id, repeated } = claimId(input);
      if (repeated && (await transaction.manager.existsBy(WebhookRow, { id }))) throw shownOnce(createWebhook, id);
      await transaction.lock(`webhooks.${workspace_id}`);
      if ((await transaction.manager.countBy(WebhookRow, { workspace_id })) >= MAX_WEBHOOKS)
        throw new RetinueError('too_many_webhooks', `A workspace can have ${MAX_WEBHOOKS} webhooks. Delete one first.`);
      const sealed_endpoint = ENDPOINT.seal(this.keyring, id, { url, secret });
      await transaction.manager.insert(WebhookRow, {
        id,
        workspace_id,
        name,
        events,
        sealed_endpoint,
        url_set_by: actor.user_id,
      });
      transaction.emit('webhook.created', causedBy(actor), { webhook_id: id, name, host, events });
      return { ...this.view(await findWebhook(transaction, { workspace_id, webhook_id: id })), secret };
    });
  }

  @Handles(updateWebhook)
  async update({ workspace_id, webhook_id, ...changes }: UpdateWebhook, actor: Member) {
    const url = changes.url === undefined ? undefined : this.readUrl(changes.url).href;
    const events = changes.events && readEvents(changes.events);
    const webhook = await this.store.transaction(async (transaction) => {
      const before = await lockWebhook(transaction, { workspace_id, webhook_id });
      const endpoint = ENDPOINT.open(this.keyring, before.id, before.sealed_endpoint);
      const hasMoved = url !== undefined && url !== endpoint.url;
      const wasEnabled = before.disabled_reason === null;
      const { enabled = wasEnabled } = changes;
      const startsAfresh = hasMoved || (enabled && !wasEnabled);
      await transaction.manager.update(
        WebhookRow,
        { id: webhook_id },
        {
          name: changes.name,
          events,
          disabled_reason: enabled ? null : (before.disabled_reason ?? 'admin'),
          ...(hasMoved && { sealed_endpoint: ENDPOINT.seal(this.keyring, before.id, { ...endpoint, url }) }),
          ...(hasMoved && { url_set_by: actor.user_id }),
          ...(startsAfresh && { failing_since: null, paused_until: null }),
          updated_at: () => 'now()',
        },
      );
      const after = this.view(await findWebhook(transaction, { workspace_id, webhook_id }));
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
      const { id, name, sealed_endpoint } = await lockWebhook(transaction, ref);
      const { url, secret: previous_secret } = ENDPOINT.open(this.keyring, id, sealed_endpoint);
      const secret = newSecret();
      const sealed = ENDPOINT.seal(this.keyring, id, { url, secret, previous_secret });
      await storeRotatedSecret(transaction, id, sealed, overlap_hours);
      transaction.emit('webhook.secret_rotated', causedBy(actor), { webhook_id: id, name, overlap_hours });
      return { ...this.view(await findWebhook(transaction, ref)), secret };
    });
  }

  @Handles(deleteWebhook)
  delete(ref: WebhookRef, actor: Member) {
    return this.store.transaction(async (transaction) => {
      const row = await lockWebhook(transaction, ref);
      // The long part comes first, since new deliveries for any webhook wait while this one's row is being deleted.
      await transaction.manager.delete(DeliveryRow, { webhook_id: row.id });
      await transaction.manager.delete(WebhookRow, { id: row.id });
      transaction.emit('webhook.deleted', causedBy(actor), { webhook_id: row.id, name: row.name });
      return this.view(row);
    });
  }

  private view(row: WebhookRow): Webhook {
    const { previous_secret_expires_at: expiry } = row;
    return {
      ...row,
      url: ENDPOINT.open(this.keyring, row.id, row.sealed_endpoint).url,
      enabled: row.disabled_reason === null,
      previous_secret_expires_at: expiry && Date.parse(expiry) > Date.now() ? expiry : null,
    };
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
