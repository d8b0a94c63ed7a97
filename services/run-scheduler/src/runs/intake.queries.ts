import type { Sql } from '@retinue/store';
import { DEFAULT_MAX_ATTEMPTS } from './retries.js';
import type { TaskRow } from './task.entity.js';

/** Adds queued tasks in the given order, passes over those that exist, and returns the ids of those that it added. */
export async function insertTasks(sql: Sql, tasks: Partial<TaskRow>[]): Promise<Set<string>> {
  const added = await sql.query<{ id: string }>(
    `INSERT INTO tasks (status, max_attempts, id, parent_task_id, first_task_id, workspace_id, agent_id, originator_id,
       origin_kind, origin_id, trigger_id, audience, conversation_id, prompt, prompt_provider, guide, summary, repository,
       priority, traceparent)
     SELECT 'queued', $2, id, parent_task_id, first_task_id, workspace_id, agent_id, originator_id,
       origin_kind, origin_id, trigger_id, audience, conversation_id, prompt, prompt_provider, guide, summary, repository,
       priority, traceparent
     FROM json_populate_recordset(NULL::tasks, $1) ON CONFLICT (id) DO NOTHING RETURNING id`,
    [JSON.stringify(tasks), DEFAULT_MAX_ATTEMPTS],
  );
  return new Set(added.map(({ id }) => id));
}
