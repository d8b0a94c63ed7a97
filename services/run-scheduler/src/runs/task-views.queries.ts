import type { OriginRef, Task, TaskStatus } from '@retinue/contracts';
import { StartsAs, type Sql } from '@retinue/store';
import type { Guarded, ReadingRights } from './audience.js';
import { TaskRow, type StoredOrigin } from './task.entity.js';

export type StoredTask = Omit<Task, 'kind' | 'issue_id'> &
  Guarded &
  StoredOrigin &
  Pick<TaskRow, 'position' | 'message_count'> & { is_ready: boolean };

/**
 * Reads what the API shows of these tasks. It does not check who is reading. The subquery hides how many ids there are, or
 * Postgres would plan the statement anew for each short list, which takes ten times as long as running it.
 */
export const readTasks = (sql: Sql, ids: string[]): Promise<StoredTask[]> =>
  sql.query(
    `SELECT t.id, position, t.workspace_id, t.agent_id, coalesce(t.runtime_id, a.runtime_id) AS runtime_id, conversation_id,
       originator_id, origin_kind, origin_id, trigger_id, audience, a.owner_id, a.hidden AS is_builder, status, priority,
       attempt, max_attempts, parent_task_id, retry_task_id, substr(coalesce(summary, prompt), 1, 200) AS trigger_summary,
       branch_name, result, error, failure_reason, work_dir, usage, spent, receipt, message_count,
       created_at, dispatched_at, started_at, completed_at, transcript_expired_at,
       status = 'queued' AND (SELECT count(*) > 0 FROM ready_tasks WHERE id = t.id) AS is_ready
     FROM tasks t JOIN scheduled_agents a USING (agent_id)
     WHERE t.id = ANY(ARRAY(SELECT unnest($1::uuid[])))`,
    [ids],
  );

export interface TaskFilters {
  id_start?: string;
  agent_id?: string;
  origin?: OriginRef;
  status?: TaskStatus;
  before?: string;
  limit: number;
}

/**
 * Walks back through the tasks that pass the filters. That is quick if the filters are narrow or the rights wide.
 * It is not a prepared statement, because each mix of filters needs its own plan to use the partial indexes.
 */
export async function findReadable(sql: Sql, rights: ReadingRights, filters: TaskFilters): Promise<string[]> {
  const { id_start, agent_id, origin, status, before, limit } = filters;
  const tasks = sql.manager
    .createQueryBuilder(TaskRow, 'task')
    .select('id')
    .where({ workspace_id: rights.workspace_id })
    .andWhere(
      `(originator_id = :user_id OR conversation_id = :conversation_id OR audience = ANY(:audiences)
        OR audience = ANY(:own_agent_audiences)
          AND (SELECT owner_id FROM scheduled_agents WHERE agent_id = task.agent_id) = :user_id)`,
      rights,
    );
  if (id_start) tasks.andWhere({ id: StartsAs(id_start) });
  if (agent_id) tasks.andWhere({ agent_id });
  if (origin) tasks.andWhere({ origin_kind: origin.kind, origin_id: origin.id });
  if (status) tasks.andWhere({ status });
  if (status === 'dispatched' || status === 'running') tasks.andWhere({ holds_slot: true });
  if (before) tasks.andWhere('position < :before', { before });
  const found = await tasks.orderBy('position', 'DESC').limit(limit).getRawMany<{ id: string }>();
  return found.map(({ id }) => id);
}

/**
 * Finds the same tasks for a member, through one index for each of their rights. Without it, a member who may read few
 * tasks would have the workspace's whole history searched for them.
 */
export async function findReadableByRight(
  sql: Sql,
  { workspace_id, user_id, audiences, own_agent_audiences }: ReadingRights,
  { agent_id, status, before = String(Number.MAX_SAFE_INTEGER), limit }: Omit<TaskFilters, 'origin' | 'id_start'>,
): Promise<string[]> {
  const tasks = await sql.query<{ id: string }>(
    `WITH matching AS NOT MATERIALIZED (
       SELECT * FROM tasks WHERE position < $6 AND ($7::uuid IS NULL OR agent_id = $7) AND ($8::text IS NULL OR status = $8)
     ),
     latest_own_agents AS (
       SELECT agent_id FROM scheduled_agents a, LATERAL (
         SELECT position FROM matching WHERE agent_id = a.agent_id AND audience = ANY($4) ORDER BY position DESC LIMIT 1
       ) latest WHERE workspace_id = $1 AND owner_id = $2 ORDER BY position DESC LIMIT $5
     )
     (SELECT id, position FROM matching WHERE workspace_id = $1 AND originator_id = $2 ORDER BY position DESC LIMIT $5)
     UNION SELECT found.* FROM unnest($3::text[]) AS open (audience), LATERAL (
       SELECT id, position FROM matching WHERE workspace_id = $1 AND audience = open.audience ORDER BY position DESC LIMIT $5) found
     UNION SELECT found.* FROM latest_own_agents own, LATERAL (
       SELECT id, position FROM matching WHERE agent_id = own.agent_id AND audience = ANY($4) ORDER BY position DESC LIMIT $5) found
     ORDER BY position DESC LIMIT $5`,
    [workspace_id, user_id, audiences, own_agent_audiences, limit, before, agent_id, status],
  );
  return tasks.map(({ id }) => id);
}
