import type { MessageBody, TaskStatus } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import type { Guarded } from '../runs/audience.js';
import type { StoredOrigin } from '../runs/task.entity.js';
import type { MessageRow } from './message.entity.js';

/** A page ends early once it holds this much, which keeps it under gRPC's usual 4 MiB. */
const PAGE_BYTES = 2 * 1024 * 1024;
/** This many messages fit on a page, even at their largest. */
const FEW_MESSAGES = 8;

export interface NewMessage {
  task_id: string;
  seq: number;
  body: MessageBody;
}

export type StoredMessage = Omit<MessageRow, 'task_id'>;

export async function insertMessages(sql: Sql, messages: NewMessage[]): Promise<void> {
  await sql.query(
    `INSERT INTO messages (task_id, seq, body)
     SELECT task_id, seq, body::text FROM json_to_recordset($1) AS message (task_id uuid, seq integer, body json)`,
    [JSON.stringify(messages)],
  );
}

/** Reads the messages after one seq and up to another, or as many of them as fill a page. */
export const readPage = (sql: Sql, taskId: string, after: number, upTo: number): Promise<StoredMessage[]> =>
  sql.query(
    `SELECT seq, body, created_at FROM (
       SELECT *, sum(octet_length(body)) OVER (ORDER BY seq) - octet_length(body) AS bytes_before
       FROM messages WHERE task_id = $1 AND seq > $2 AND seq <= $3
     ) page WHERE bytes_before < ${PAGE_BYTES} ORDER BY seq`,
    [taskId, after, upTo],
  );

/**
 * Serves most reads of a live run in one round trip: a few more messages, and no change of status. It gives nothing
 * in any other case. Each row has what `mayRead` needs, and the caller must ask that.
 */
export const readLatest = (
  sql: Sql,
  taskId: string,
  after: number,
  status: TaskStatus,
): Promise<(StoredMessage & Guarded & StoredOrigin)[]> =>
  sql.query(
    `SELECT m.seq, m.body, m.created_at, t.workspace_id, conversation_id, originator_id, audience, a.owner_id,
       origin_kind, origin_id, trigger_id
     FROM tasks t JOIN scheduled_agents a USING (agent_id),
       LATERAL (SELECT * FROM messages WHERE task_id = t.id AND seq > $2 ORDER BY seq LIMIT ${FEW_MESSAGES}) m
     WHERE t.id = $1 AND t.status = $3 AND t.message_count - $2 <= ${FEW_MESSAGES} ORDER BY m.seq`,
    [taskId, after, status],
  );
