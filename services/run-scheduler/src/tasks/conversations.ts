import { createHash } from 'node:crypto';

/** A key is private to one person and one agent, so nobody can step into another's directory or session. */
export function conversationIdOf(agentId: string, originatorId: string, key: string): string {
  const hex = createHash('sha256')
    .update(JSON.stringify([agentId, originatorId, key]))
    .digest('hex');
  // Laid out as a version 8 UUID.
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-8${hex.slice(13, 16)}-8${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}

/** SQL: whether the task `t` is next in its conversation, which takes its tasks one at a time and in order. */
export const IS_NEXT_IN_CONVERSATION = `(
  NOT EXISTS (SELECT FROM tasks other WHERE other.conversation_id = t.conversation_id AND other.holds_slot)
  AND NOT EXISTS (SELECT FROM tasks other WHERE other.conversation_id = t.conversation_id
                  AND other.status IN ('deferred', 'queued') AND other.queue_order < t.queue_order))`;

/** What a task takes over from the earlier ones of its conversation. */
export interface Inheritance {
  has_history: boolean;
  session_id: string | null;
  warm_token_hash: string | null;
}

/** A session that has failed this often in a row is given up, whatever the errors said. */
const FAILURES_THAT_RETIRE = 3;

/** SQL: the `Inheritance` of the task `t` on the given runtime and boot of its daemon. Some failures spoil a session at once. */
export const inheritance = (runtimeId: string, bootId: string): string => `LATERAL (
  WITH recent AS (
    SELECT position, status, failure_reason, session_id, runtime_id, boot_id, originator_id, warm_token_hash FROM tasks
    WHERE conversation_id = t.conversation_id AND session_id IS NOT NULL ORDER BY position DESC LIMIT ${FAILURES_THAT_RETIRE}
  ), last AS (SELECT * FROM recent ORDER BY position DESC LIMIT 1)
  SELECT EXISTS (SELECT FROM last) AS has_history,
    (SELECT nullif(session_id, '') FROM last WHERE runtime_id = ${runtimeId}
       AND coalesce(failure_reason, '') NOT IN
         ('agent_error.context_overflow', 'api_invalid_request', 'iteration_limit', 'codex_semantic_inactivity')
       AND (SELECT count(*) FROM recent WHERE status = 'failed' AND recent.session_id = last.session_id) < ${FAILURES_THAT_RETIRE}
    ) AS session_id,
    (SELECT warm_token_hash FROM last WHERE boot_id = ${bootId} AND originator_id = t.originator_id) AS warm_token_hash)`;
