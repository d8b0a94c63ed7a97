import type { OriginKind } from '@retinue/contracts';
import type { Sql } from '@retinue/store';

export interface Conversation {
  id: string;
  is_active: boolean;
  /** The origin is null for one-off runs, and for a conversation that the scheduler does not know. */
  origin_kind: OriginKind | null;
  origin_id: string | null;
}

export const readConversations = (sql: Sql, ids: string[]): Promise<Conversation[]> =>
  sql.query(
    `SELECT asked.id, origin_kind, origin_id,
       EXISTS (SELECT FROM tasks WHERE conversation_id = asked.id AND holds_slot)
         OR EXISTS (SELECT FROM tasks WHERE conversation_id = asked.id AND status IN ('deferred', 'queued')) AS is_active
     FROM unnest($1::uuid[]) AS asked (id) LEFT JOIN LATERAL (
       SELECT origin_kind, origin_id FROM tasks WHERE conversation_id = asked.id AND origin_id IS NOT NULL LIMIT 1
     ) origin ON true`,
    [ids],
  );
