import type { OriginRef, Task, TaskStatus } from '@retinue/contracts';
import { conditionsOf, type Sql } from '@retinue/store';
import type { Guarded, ReadingRights } from './audience.js';
import type { StoredOrigin, TaskRow } from './task.entity.js';

export type StoredTask = Omit<Task, 'kind' | 'issue_id'> &
  Guarded &
  StoredOrigin &
  Pick<TaskRow, 'position' | 'message_count'> & { is_ready: boolean };

/** Reads what the API shows of these tasks, newest first. It does not check who is reading. */
export const readTasks = (sql: Sql, ids: string[]): Promise<StoredTask[]> =>
  sql.query(
    `SELECT t.id, position, t.workspace_id, t.agent_id, coalesce(t.runtime_id, a.runtime_id) AS runtime_id, conversation_id,
       originator_id, origin_kind, origin_id, trigger_id, audience, a.owner_id, a.hidden AS is_builder, status, priority,
       attempt, max_attempts, parent_task_id, retry_task_id, substr(coalesce(summary, prompt), 1, 200) AS trigger_summary,
       branch_name, result, error, failure_reason, work_dir, usage, spent, receipt, message_count,
       created_at, dispatched_at, started_at, completed_at, transcript_expired_at,
       status = 'queued' AND (SELECT count(*) > 0 FROM ready_tasks WHERE id = t.id) AS is_ready
     FROM tasks t JOIN scheduled_agents a USING (agent_id) WHERE t.id = ANY($1) ORDER BY position DESC`,
    [ids],
  );

export interface TaskFilters {
  agent_id?: string;
  origin?: OriginRef;
  status?: TaskStatus;
  before?: string;
  limit: number;
}

/** The status is written out, with `holds_slot` where that follows, so that a partial index can serve it. */
function conditionsFor({ agent_id, origin, status, before }: TaskFilters, parameters: unknown[]): string {
  const given = { 'agent_id = ?': agent_id, 'origin_kind = ?': origin?.kind, 'origin_id = ?': origin?.id };
  const holdsSlot = status === 'dispatched' || status === 'running' ? 'AND holds_slot' : '';
  const hasStatus = status ? `AND status = '${status}' ${holdsSlot}` : '';
  return `${hasStatus} ${conditionsOf({ ...given, 'position < ?': before }, parameters)}`;
}

/** Walks back through the tasks that pass the filters. That is quick if the filters are narrow or the rights wide. */
export async function findReadable(sql: Sql, rights: ReadingRights, filters: TaskFilters): Promise<string[]> {
  const { workspace_id, user_id, conversation_id, audiences, own_agent_audiences } = rights;
  const parameters = [workspace_id, user_id, conversation_id, audiences, own_agent_audiences, filters.limit];
  const tasks = await sql.query<{ id: string }>(
    `SELECT id FROM tasks t WHERE workspace_id = $1 ${conditionsFor(filters, parameters)}
       AND (originator_id = $2 OR conversation_id = $3 OR audience = ANY($4)
            OR audience = ANY($5) AND (SELECT owner_id FROM scheduled_agents WHERE agent_id = t.agent_id) = $2)
     ORDER BY position DESC LIMIT $6`,
    parameters,
  );
  return tasks.map(({ id }) => id);
}

/**
 * Finds the same tasks for a member, through one index for each of their rights. Without it, a member who may read few
 * tasks would have the workspace's whole history searched for them.
 */
export async function findReadableByRight(sql: Sql, rights: ReadingRights, filters: TaskFilters): Promise<string[]> {
  const { workspace_id, user_id, audiences, own_agent_audiences } = rights;
  const parameters = [workspace_id, user_id, audiences, own_agent_audiences, filters.limit];
  const tasks = await sql.query<{ id: string }>(
    `WITH matching AS NOT MATERIALIZED (SELECT * FROM tasks WHERE true ${conditionsFor(filters, parameters)}),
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
    parameters,
  );
  return tasks.map(({ id }) => id);
}
