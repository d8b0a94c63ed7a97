import type { PastTurn } from '@retinue/contracts';
import type { Sql } from '@retinue/store';

const RECAP_LENGTH = 100_000;
/** One prompt or answer is cut to this length, so that the first turn and the last always fit. */
const PART_LENGTH = RECAP_LENGTH / 4;
const MAX_TURNS = 200;
const ATTEMPTS_LENGTH = 20_000;
/** Text is stored in pieces of a few characters, so it takes this many messages to fill that length. */
const ATTEMPTS_MESSAGES = 2_000;

/**
 * Reads the turns before a position in a conversation: the first, which sets the work out, and as many of the latest
 * as fit. An attempt that was made again is no turn. Each row has the count of all of them.
 */
export const readPastTurns = (
  sql: Sql,
  conversationId: string,
  before: string,
): Promise<(PastTurn & { total: number })[]> =>
  sql.query(
    `WITH earlier AS (
       SELECT id, row_number() OVER (ORDER BY position) AS turn, count(*) OVER ()::integer AS total FROM tasks
       WHERE conversation_id = $1 AND position < $2 AND session_id IS NOT NULL AND retry_task_id IS NULL
     ), latest AS (
       SELECT turn, total, substr(prompt, 1, ${PART_LENGTH}) AS prompt, substr(result, 1, ${PART_LENGTH}) AS result
       FROM earlier JOIN tasks USING (id) WHERE turn = 1 OR turn > total - ${MAX_TURNS}
     )
     SELECT prompt, result, total FROM (
       SELECT *, sum(length(prompt) + coalesce(length(result), 0)) OVER (ORDER BY turn = 1 DESC, turn DESC) AS length
       FROM latest
     ) measured WHERE length <= ${RECAP_LENGTH} ORDER BY turn`,
    [conversationId, before],
  );

/** Reads, as one text, the end of the transcripts of the attempts that a task repeats automatically. */
export async function readEarlierAttempts(sql: Sql, taskId: string): Promise<string | undefined> {
  const [attempts] = await sql.query<{ text: string | null }>(
    `WITH RECURSIVE attempts AS (
       SELECT id, parent_task_id, position FROM tasks WHERE id = $1
       UNION ALL SELECT t.id, t.parent_task_id, t.position FROM attempts a JOIN tasks t ON t.id = a.parent_task_id AND t.retry_task_id = a.id
     ), latest AS (
       SELECT position, seq, body FROM attempts a, LATERAL (
         SELECT seq, body FROM messages WHERE task_id = a.id ORDER BY seq DESC LIMIT ${ATTEMPTS_MESSAGES}) m WHERE a.id <> $1
     )
     SELECT right(string_agg(CASE type
       WHEN 'text' THEN right(content, ${ATTEMPTS_LENGTH})
       WHEN 'tool_use' THEN format(E'\\n[called %s: %s]\\n', tool, left(input::text, 500))
       WHEN 'tool_result' THEN format(E'[it gave: %s]\\n', left(output, 500)) END, '' ORDER BY position, seq), ${ATTEMPTS_LENGTH}) AS text
     FROM latest, json_to_record(body::json) AS fields (type text, content text, tool text, input json, output text)`,
    [taskId],
  );
  return attempts?.text ?? undefined;
}
