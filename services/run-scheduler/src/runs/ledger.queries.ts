import type { ModelPrice } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import type { TaskProgress } from './progress.js';
import type { Retry } from './retries.js';
import type { StoredOrigin, TaskRow } from './task.entity.js';

export interface LockedTask
  extends
    TaskProgress,
    StoredOrigin,
    Pick<
      TaskRow,
      'id' | 'workspace_id' | 'agent_id' | 'conversation_id' | 'originator_id' | 'audience' | 'traceparent'
    >,
    Pick<TaskRow, 'queue_order' | 'attempt' | 'moves' | 'first_task_id' | 'runtime_id' | 'machine_id' | 'grace_ms'>,
    Pick<TaskRow, 'spent' | 'spent_before_month' | 'is_erased'> {
  /** This field and the next describe the task's agent. */
  owner_id: string;
  hidden: boolean;
  is_ready: boolean;
  age_seconds: number;
  /** These are the prices of the task's workspace. */
  prices: ModelPrice[] | null;
}

/**
 * Locks tasks in the order of their ids, and reads all but their prompts. For a run that began before this month,
 * it also works out what had been spent by then, which has to be stored before the run spends more.
 */
export const lockTasks = (sql: Sql, ids: string[]): Promise<LockedTask[]> =>
  sql.query(
    `SELECT t.id, t.workspace_id, t.agent_id, conversation_id, originator_id, origin_kind, origin_id, trigger_id, audience,
       traceparent, queue_order, attempt, moves, first_task_id, t.runtime_id, machine_id, grace_ms, spent, is_erased,
       status, holds_slot, records_stored, message_count, session_id, warm_token_hash, work_dir, receipt, result, error,
       failure_reason, usage, branch_name, a.owner_id, a.hidden,
       status = 'queued' AND (SELECT count(*) > 0 FROM ready_tasks WHERE id = t.id) AS is_ready,
       extract(epoch FROM clock_timestamp() - created_at)::float8 AS age_seconds,
       CASE WHEN dispatched_at < date_trunc('month', now(), 'UTC')
         THEN coalesce(spent_before_month, spent, '{"tokens": 0, "usd": 0}') END AS spent_before_month,
       (SELECT prices FROM workspace_budgets w WHERE w.workspace_id = t.workspace_id) AS prices
     FROM tasks t JOIN scheduled_agents a USING (agent_id) WHERE t.id = ANY($1) ORDER BY t.id FOR NO KEY UPDATE OF t`,
    [ids],
  );

/** A dispatch stores these beside the task's progress. */
export interface Assignment
  extends
    Pick<
      TaskRow,
      'runtime_id' | 'machine_id' | 'boot_id' | 'sealed_dispatch' | 'sealed_secrets' | 'repository' | 'branch_name'
    >,
    Partial<Pick<TaskRow, 'prompt' | 'bookmark' | 'grace_ms'>> {
  /** The hash is in Postgres's hex format, which begins with a backslash and an x. */
  token_hash: string;
}

export type TaskUpdate = TaskProgress &
  Pick<TaskRow, 'id' | 'spent' | 'spent_before_month'> &
  Partial<Assignment & Pick<TaskRow, 'retry_task_id' | 'max_attempts'>>;

/** A dispatch or a cancel is sent again if its machine has not confirmed it in this time. */
export const LEASE_MS = 2_000;

/**
 * This is the only statement that changes a task's status. It writes many tasks at once, and keeps each column of an
 * assignment or a retry that an update leaves out. The sealed dispatch is kept only until the run starts.
 */
export async function updateTasks(sql: Sql, updates: TaskUpdate[]): Promise<void> {
  await sql.query(
    `UPDATE tasks t SET
       status = new.status, holds_slot = new.holds_slot, records_stored = new.records_stored, message_count = new.message_count,
       session_id = new.session_id, warm_token_hash = new.warm_token_hash, work_dir = new.work_dir, receipt = new.receipt,
       result = new.result, error = new.error, failure_reason = new.failure_reason, usage = new.usage,
       spent = new.spent, spent_before_month = new.spent_before_month,

       retry_task_id = coalesce(new.retry_task_id, t.retry_task_id), max_attempts = coalesce(new.max_attempts, t.max_attempts),

       runtime_id = coalesce(new.runtime_id, t.runtime_id), machine_id = coalesce(new.machine_id, t.machine_id),
       boot_id = coalesce(new.boot_id, t.boot_id), token_hash = coalesce(new.token_hash, t.token_hash),
       branch_name = coalesce(new.branch_name, t.branch_name), prompt = coalesce(new.prompt, t.prompt),
       bookmark = coalesce(new.bookmark, t.bookmark), grace_ms = coalesce(new.grace_ms, t.grace_ms),
       repository = CASE WHEN new.sealed_dispatch IS NULL THEN t.repository ELSE new.repository END,
       sealed_dispatch = CASE WHEN new.status = 'dispatched' THEN coalesce(new.sealed_dispatch, t.sealed_dispatch) END,
       sealed_secrets = CASE WHEN new.status IN ('dispatched', 'running') THEN coalesce(new.sealed_secrets, t.sealed_secrets) END,

       lease_expires_at = CASE WHEN new.holds_slot AND new.status <> 'running' THEN now() + $3 * interval '1 ms' END,
       dispatched_at = coalesce(t.dispatched_at, CASE WHEN new.status = 'dispatched' THEN clock_timestamp() END),
       started_at = coalesce(t.started_at, CASE WHEN new.work_dir IS NOT NULL THEN now() END),
       completed_at = coalesce(t.completed_at, CASE WHEN new.status IN ('completed', 'failed', 'cancelled') THEN now() END)
     FROM json_populate_recordset(NULL::tasks, $1) new WHERE t.id = new.id AND t.id = ANY($2)`,
    [JSON.stringify(updates), updates.map(({ id }) => id), LEASE_MS],
  );
}

/** Adds the automatic retry of a task. It is asked the same, and keeps its parent's place in the queue. */
export async function insertRetry(sql: Sql, parentId: string, retry: Retry & { id: string }): Promise<void> {
  await sql.query(
    `INSERT INTO tasks (id, status, not_before, max_attempts, moves, parent_task_id, first_task_id, attempt,
       queue_order, workspace_id, agent_id, originator_id, origin_kind, origin_id, trigger_id, audience, conversation_id,
       prompt, prompt_provider, guide, summary, repository, priority, traceparent)
     SELECT $2, $3, now() + make_interval(secs => $4), $5, $6, id, coalesce(first_task_id, id), attempt + 1,
       queue_order, workspace_id, agent_id, originator_id, origin_kind, origin_id, trigger_id, audience, conversation_id,
       prompt, prompt_provider, guide, summary, repository, priority, traceparent
     FROM tasks WHERE id = $1`,
    [parentId, retry.id, retry.status, retry.delay_seconds, retry.max_attempts, retry.moves],
  );
}
