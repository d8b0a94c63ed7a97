import { IdempotencyKey, InWorkspace, listOf, PagedInWorkspace, pageOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { bool, Field, id, int, list, message, Nullable, object, oneOf, Optional, text, time, type JsonObject } from '../schema/index.js';
import { WEBHOOK_EVENT_CHOICES } from '../webhook-events.js';

const { call } = operationsOf('notifier', 'Webhooks');

export const MAX_WEBHOOKS = 20;
export const MAX_ATTEMPTS_LOGGED = 20;
export const DEFAULT_SECRET_OVERLAP_HOURS = 24;

const DISABLED_REASONS = ['admin', 'gone', 'failing', 'handed_over'] as const;
const DELIVERY_STATUSES = ['pending', 'delivered', 'failed'] as const;

const name = () => text({ min: 1, max: 100, trim: true, visible: true });
const url = () => text({ min: 1, max: 2_000, trim: true });
const events = () => list(oneOf(WEBHOOK_EVENT_CHOICES), { max: 100 });
const EVENTS_DOC = 'At least one. Each is a type such as `task.ended`, a family such as `issue.*`, or `*` for all.';

export class Webhook {
  @Field(id()) id!: string;
  @Field(id()) workspace_id!: string;
  @Field(text()) name!: string;
  @Field(text()) url!: string;
  @Field(list(text())) events!: string[];
  @Field(bool()) enabled!: boolean;
  @Nullable(oneOf(DISABLED_REASONS), '`gone`: it answered 410. `failing`: it took nothing during all of a delivery\'s retries. `handed_over`: the account that set its URL has changed hands.')
  disabled_reason!: (typeof DISABLED_REASONS)[number] | null;
  @Nullable(time(), 'Every attempt has failed since then.') failing_since!: string | null;
  @Nullable(time(), 'Until then, deliveries are signed with the previous secret too.')
  previous_secret_expires_at!: string | null;
  @Field(time()) created_at!: string;
  @Field(time()) updated_at!: string;
}

export class WebhookWithSecret extends Webhook {
  @Field(text(), 'Verifies signatures. It is shown only this once.') secret!: string;
}

export class WebhookEventType {
  @Field(text()) type!: string;
  @Field(list(text()), "What its payload's `data` holds.") fields!: string[];
}

export const listWebhookEvents = call('listWebhookEvents', {
  summary: 'List the types of event that a webhook can receive',
  route: 'GET /workspaces/{workspace_id}/webhook-events',
  who: 'admin',
  input: InWorkspace,
  output: listOf(WebhookEventType),
});

export const listWebhooks = call('listWebhooks', {
  summary: "List the workspace's webhooks",
  route: 'GET /workspaces/{workspace_id}/webhooks',
  who: 'admin',
  input: InWorkspace,
  output: listOf(Webhook),
});

export class CreateWebhook extends InWorkspace {
  @Field(url(), 'An http or https URL at a public address, or one that the operator allows.') url!: string;
  @Field(events(), EVENTS_DOC) events!: string[];
  @Optional(name(), "The URL's host by default.") name?: string;
  @IdempotencyKey() idempotency_key?: string;
}

export const createWebhook = call('createWebhook', {
  summary: 'Have events posted to a URL, signed in the Standard Webhooks way',
  route: 'POST /workspaces/{workspace_id}/webhooks',
  who: 'admin',
  showsOnce: 'secret of webhook',
  creates: true,
  input: CreateWebhook,
  output: WebhookWithSecret,
  errors: ['already_created', 'too_many_webhooks'],
});

export class WebhookRef extends InWorkspace {
  @Field(id()) webhook_id!: string;
}

export const getWebhook = call('getWebhook', {
  summary: 'Get a webhook',
  route: 'GET /workspaces/{workspace_id}/webhooks/{webhook_id}',
  who: 'admin',
  input: WebhookRef,
  output: Webhook,
  errors: ['webhook_not_found'],
});

export class UpdateWebhook extends WebhookRef {
  @Optional(name()) name?: string;
  @Optional(url(), 'Pending deliveries go there too.') url?: string;
  @Optional(events(), EVENTS_DOC) events?: string[];
  @Optional(bool(), 'Events that happen while it is disabled are not sent later.') enabled?: boolean;
}

export const updateWebhook = call('updateWebhook', {
  summary: 'Change, disable or enable a webhook',
  route: 'PATCH /workspaces/{workspace_id}/webhooks/{webhook_id}',
  who: 'admin',
  input: UpdateWebhook,
  output: Webhook,
  errors: ['webhook_not_found'],
});

export const deleteWebhook = call('deleteWebhook', {
  summary: 'Delete a webhook with its deliveries',
  route: 'DELETE /workspaces/{workspace_id}/webhooks/{webhook_id}',
  who: 'admin',
  input: WebhookRef,
  output: Webhook,
  errors: ['webhook_not_found'],
});

export class RotateWebhookSecret extends WebhookRef {
  @Optional(int({ max: 168 }), `How long the secret that is replaced goes on signing too; ${DEFAULT_SECRET_OVERLAP_HOURS} by default.`)
  overlap_hours?: number;
}

export const rotateWebhookSecret = call('rotateWebhookSecret', {
  summary: 'Give a webhook a new secret',
  route: 'POST /workspaces/{workspace_id}/webhooks/{webhook_id}/secret',
  who: 'admin',
  adds: true,
  showsOnce: 'secret of webhook',
  input: RotateWebhookSecret,
  output: WebhookWithSecret,
  errors: ['webhook_not_found'],
});

export class WebhookAttempt {
  @Field(time()) ended_at!: string;
  @Field(int()) duration_ms!: number;
  @Nullable(int(), 'Null if there was no answer.') http_status!: number | null;
  @Nullable(text(), 'Null if it succeeded.') error!: string | null;
}

export class WebhookDelivery {
  @Field(id()) id!: string;
  @Field(id()) webhook_id!: string;
  @Field(id(), "The `webhook-id` header of every attempt, and the id of the event's audit record.") event_id!: string;
  @Field(text()) event_type!: string;
  @Field(object()) payload!: JsonObject;
  @Field(oneOf(DELIVERY_STATUSES)) status!: (typeof DELIVERY_STATUSES)[number];
  @Field(list(message(WebhookAttempt)), `The last ${MAX_ATTEMPTS_LOGGED}, oldest first.`) attempts!: WebhookAttempt[];
  @Nullable(time(), 'Null unless it is pending.') next_attempt_at!: string | null;
  @Field(time()) created_at!: string;
}

export const testWebhook = call('testWebhook', {
  summary: 'Send a `webhook.test` event, in one attempt. Get the delivery for its outcome',
  route: 'POST /workspaces/{workspace_id}/webhooks/{webhook_id}/test',
  who: 'admin',
  adds: true,
  input: WebhookRef,
  output: WebhookDelivery,
  errors: ['webhook_not_found'],
});

export class ListWebhookDeliveries extends PagedInWorkspace {
  @Field(id()) webhook_id!: string;
  @Optional(oneOf(DELIVERY_STATUSES)) status?: WebhookDelivery['status'];
}

export const listWebhookDeliveries = call('listWebhookDeliveries', {
  summary: "List a webhook's deliveries, newest first",
  route: 'GET /workspaces/{workspace_id}/webhooks/{webhook_id}/deliveries',
  who: 'admin',
  input: ListWebhookDeliveries,
  output: pageOf(WebhookDelivery),
  errors: ['webhook_not_found'],
});

export class WebhookDeliveryRef extends WebhookRef {
  @Field(id()) delivery_id!: string;
}

export const getWebhookDelivery = call('getWebhookDelivery', {
  summary: 'Get a delivery',
  route: 'GET /workspaces/{workspace_id}/webhooks/{webhook_id}/deliveries/{delivery_id}',
  who: 'admin',
  input: WebhookDeliveryRef,
  output: WebhookDelivery,
  errors: ['webhook_not_found', 'delivery_not_found'],
});

export const redeliverWebhook = call('redeliverWebhook', {
  summary: 'Make one more attempt at a delivery now, with the same id and payload',
  route: 'POST /workspaces/{workspace_id}/webhooks/{webhook_id}/deliveries/{delivery_id}/redeliver',
  who: 'admin',
  adds: true,
  input: WebhookDeliveryRef,
  output: WebhookDelivery,
  errors: ['webhook_not_found', 'delivery_not_found'],
});
