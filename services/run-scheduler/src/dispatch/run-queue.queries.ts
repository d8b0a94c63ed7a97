import type { Sql } from '@retinue/store';
import type { TaskRow } from '../runs/task.entity.js';

/** This is a row of the view `ready_tasks`. */
export interface ReadyTask extends Pick<TaskRow, 'id' | 'agent_id' | 'originator_id' | 'priority' | 'queue_order'> {
  /** The task names no prompt provider and no repository, so no other service need be asked about it. */
  is_self_contained: boolean;
}

export type QueueKey = Pick<ReadyTask, 'agent_id' | 'originator_id'>;

/** Reads the head of one person's queue for an agent, from which the one in Redis is rebuilt. */
export const readReadyTasks = (sql: Sql, { agent_id, originator_id }: QueueKey, limit: number): Promise<ReadyTask[]> =>
  sql.query(
    'SELECT * FROM ready_tasks WHERE agent_id = $1 AND originator_id = $2 ORDER BY priority DESC, queue_order LIMIT $3',
    [agent_id, originator_id, limit],
  );

/** Reads the first waiting task of each conversation, if that is ready. */
export const readNextOfConversations = (sql: Sql, conversationIds: string[]): Promise<ReadyTask[]> =>
  sql.query(
    `SELECT * FROM ready_tasks WHERE id = ANY(ARRAY(
       SELECT (SELECT id FROM tasks WHERE conversation_id = asked.id AND status IN ('deferred', 'queued') ORDER BY queue_order LIMIT 1)
       FROM unnest($1::uuid[]) AS asked (id)))`,
    [conversationIds],
  );

/** Reads the first task of each queue, or only of those whose agents were served in the last half minute. */
export const readFirstOfQueues = (sql: Sql, onlyMoving: boolean): Promise<ReadyTask[]> =>
  sql.query(
    `SELECT first.* FROM scheduled_agents a, waiting_originators(a.agent_id) person, LATERAL (
       SELECT * FROM ready_tasks WHERE agent_id = a.agent_id AND originator_id = person.originator_id
       ORDER BY priority DESC, queue_order LIMIT 1) first
     WHERE a.waiting AND (NOT $1 OR a.last_served_at > now() - interval '30 seconds')`,
    [onlyMoving],
  );
