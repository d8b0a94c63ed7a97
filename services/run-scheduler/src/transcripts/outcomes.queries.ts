import { MAX_OUTCOMES_OF_ORIGIN, MAX_PROSE, type ReadOutcomes, type TaskOutcome } from '@retinue/contracts';
import type { Sql } from '@retinue/store';

/** The Builder's reply holds a whole draft, and so may be longer than a comment. */
const MAX_TEXT = 5 * MAX_PROSE;

/** Reads how tasks stand. In what a task has `said`, a tool call between two pieces starts a new paragraph. */
export function readTaskOutcomes(sql: Sql, asked: ReadOutcomes): Promise<(TaskOutcome & { said: string })[]> {
  const [firstTaskIds, origin] = 'origin' in asked ? [[], asked.origin] : [asked.first_task_ids];
  return sql.query(
    `SELECT id AS task_id, coalesce(first_task_id, id) AS first_task_id, workspace_id, agent_id, conversation_id, originator_id,
       json_build_object('kind', origin_kind, 'id', origin_id, 'trigger_id', trigger_id) AS origin,
       status, error, failure_reason, retry_task_id IS NOT NULL AS is_retried, message_count > 0 AS has_begun,
       EXISTS (SELECT FROM tasks other WHERE other.origin_id = t.origin_id AND other.completed_at IS NULL) AS origin_is_busy,
       left(coalesce(result, ''), ${MAX_TEXT}) AS text,
       left(coalesce(CASE WHEN origin_kind = $4 THEN (
         SELECT ltrim(string_agg(CASE WHEN follows_text THEN '' ELSE E'\\n\\n' END || content, '' ORDER BY seq), E'\\n') FROM (
           SELECT seq, type, content, lag(type) OVER (ORDER BY seq) = 'text' AS follows_text
           FROM messages, json_to_record(body::json) AS body (type text, content text) WHERE task_id = t.id
         ) pieces WHERE type = 'text'
       ) END, ''), ${MAX_TEXT}) AS said
     FROM tasks t WHERE id = ANY($1::uuid[]
       || ARRAY(SELECT id FROM tasks WHERE first_task_id = ANY($1))
       || ARRAY(SELECT id FROM tasks WHERE origin_kind = $2 AND origin_id = $3 ORDER BY position DESC LIMIT ${MAX_OUTCOMES_OF_ORIGIN}))
     ORDER BY position`,
    [firstTaskIds, origin?.kind, origin?.id, asked.all_text_for],
  );
}
