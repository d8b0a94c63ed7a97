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

/** SQL: the tool session that the task `t` resumes on the given runtime, if any. Some failures spoil a session. */
export const resumableSession = (runtimeId: string): string => `(
  SELECT CASE WHEN last.runtime_id = ${runtimeId} AND coalesce(last.failure_reason, '') NOT IN
      ('agent_error.context_overflow', 'api_invalid_request', 'iteration_limit', 'codex_semantic_inactivity')
    THEN nullif(last.session_id, '') END
  FROM tasks last WHERE last.conversation_id = t.conversation_id AND last.session_id IS NOT NULL
  ORDER BY last.position DESC LIMIT 1)`;
