import { WEBHOOK_EVENTS, type DomainEvent, type JsonObject } from '@retinue/contracts';

const FIELDS: Record<string, readonly string[] | undefined> = WEBHOOK_EVENTS;

type Occurrence = Pick<DomainEvent, 'workspace_id' | 'actor_type' | 'actor_id' | 'created_at'> & { type: string };

/** An agent's run and originator are left out, since that run may be a chat's. */
export const envelope = (
  { type, created_at, workspace_id, actor_type, actor_id }: Occurrence,
  data: JsonObject,
): JsonObject => ({
  type,
  timestamp: created_at,
  workspace_id,
  actor: { type: actor_type, id: actor_id },
  data,
});

/** What webhooks are told of an event, if anything. */
export function payloadOf(event: DomainEvent): JsonObject | undefined {
  const fields = FIELDS[event.type];
  const details: JsonObject = event.details;
  // That a chat took place is private too. An event that does not say, as an older scheduler's, may be a chat's.
  if (!fields || ('task_id' in details && details.in_chat !== false)) return undefined;
  return envelope(event, Object.fromEntries(fields.map((field) => [field, details[field] ?? null])));
}
