import type { Checkout } from '@retinue/contracts';
import { derivedId } from '@retinue/store';

/** A key is private to one person and one agent, so nobody can step into another's directory or session. */
export const conversationIdOf = (agentId: string, originatorId: string, key: string): string =>
  derivedId(agentId, originatorId, key);

/** SQL: what a task is asked to do, which its retries are asked too. */
export const WORK_COLUMNS =
  'conversation_id, prompt, prompt_provider, priority, guide, summary, repository, origin_kind, origin_id, trigger_id, audience, traceparent';

/** SQL: the `Origin` of a task. */
export const ORIGIN = `json_build_object('kind', origin_kind, 'id', origin_id, 'trigger_id', trigger_id)`;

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
  last_machine_id: string | null;
  last_branch: string | null;
  last_repository: Checkout | null;
  /** This is the bookmark of the last prompt that a tool worked through. */
  last_bookmark: number | null;
}

/** A session that has failed this often in a row is given up, whatever the errors said. */
const FAILURES_THAT_RETIRE = 3;

/** SQL: the `Inheritance` of the task `t` on the given runtime and boot of its daemon. Some failures spoil a session at once. */
export const inheritance = (runtimeId: string, bootId: string): string => `LATERAL (
  WITH recent AS (
    SELECT position, status, failure_reason, session_id, runtime_id, boot_id, originator_id, warm_token_hash,
      machine_id, branch_name, repository FROM tasks
    WHERE conversation_id = t.conversation_id AND session_id IS NOT NULL ORDER BY position DESC LIMIT ${FAILURES_THAT_RETIRE}
  ), last AS (SELECT * FROM recent ORDER BY position DESC LIMIT 1)
  SELECT EXISTS (SELECT FROM last) AS has_history,
    (SELECT nullif(session_id, '') FROM last WHERE runtime_id = ${runtimeId}
       AND coalesce(failure_reason, '') NOT IN
         ('agent_error.context_overflow', 'api_invalid_request', 'iteration_limit', 'codex_semantic_inactivity')
       AND (SELECT count(*) FROM recent WHERE status = 'failed' AND recent.session_id = last.session_id) < ${FAILURES_THAT_RETIRE}
    ) AS session_id,
    (SELECT machine_id FROM last) AS last_machine_id, (SELECT branch_name FROM last) AS last_branch, (SELECT repository FROM last) AS last_repository,
    (SELECT bookmark FROM tasks WHERE t.prompt_provider IS NOT NULL AND conversation_id = t.conversation_id
       AND session_id IS NOT NULL AND status = 'completed' ORDER BY position DESC LIMIT 1) AS last_bookmark,
    (SELECT warm_token_hash FROM last WHERE boot_id = ${bootId} AND originator_id = t.originator_id) AS warm_token_hash)`;
