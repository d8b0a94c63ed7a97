import { STALL_REASONS } from '@retinue/harnesses';
import type { Checkout, FailureReason } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import type { RuntimeState } from '../runs/admission/agent-state.js';
import type { StoredOrigin, TaskRow } from '../runs/task.entity.js';

/** After one of these failures, the tool's session is not resumed. */
const SPOILS_SESSION: FailureReason[] = [
  'agent_error.context_overflow',
  'api_invalid_request',
  'iteration_limit',
  ...STALL_REASONS,
];
/** A session that has failed this often in a row is given up, whatever the errors said. */
const FAILURES_THAT_RETIRE = 3;

export interface PickedTask
  extends
    StoredOrigin,
    Pick<TaskRow, 'id' | 'first_task_id' | 'conversation_id' | 'originator_id' | 'created_at' | 'traceparent'>,
    Pick<TaskRow, 'prompt' | 'prompt_provider' | 'guide' | 'repository'> {
  // The task takes these fields over from the last task of its conversation that a tool worked on.
  has_history: boolean;
  session_id: string | null;
  warm_token_hash: string | null;
  last_machine_id: string | null;
  last_branch: string | null;
  last_repository: Checkout | null;
  /** This is the bookmark of the last prompt that a tool worked through. */
  last_bookmark: number | null;
}

/**
 * Reads those of the tasks that are still ready, in the order asked, with what each takes over from its conversation.
 * A session is resumed only on its own runtime, and a warm process only by its own boot and originator.
 */
export const readPickedTasks = (
  sql: Sql,
  ids: string[],
  { runtime_id, boot_id }: RuntimeState,
): Promise<PickedTask[]> =>
  sql.query(
    `SELECT id, first_task_id, conversation_id, originator_id, origin_kind, origin_id, trigger_id, created_at, traceparent,
       prompt, prompt_provider, guide, repository, inherited.*
     FROM tasks t, LATERAL (
       WITH recent AS (
         SELECT position, status, failure_reason, session_id, runtime_id, boot_id, originator_id, warm_token_hash,
           machine_id, branch_name, repository FROM tasks
         WHERE conversation_id = t.conversation_id AND session_id IS NOT NULL ORDER BY position DESC LIMIT ${FAILURES_THAT_RETIRE}
       ), last AS (SELECT * FROM recent ORDER BY position DESC LIMIT 1)
       SELECT EXISTS (SELECT FROM last) AS has_history,
         (SELECT nullif(session_id, '') FROM last WHERE runtime_id = $2 AND coalesce(failure_reason, '') <> ALL($4)
            AND (SELECT count(*) FROM recent WHERE status = 'failed' AND recent.session_id = last.session_id) < ${FAILURES_THAT_RETIRE}
         ) AS session_id,
         (SELECT warm_token_hash FROM last WHERE boot_id = $3 AND originator_id = t.originator_id) AS warm_token_hash,
         (SELECT machine_id FROM last) AS last_machine_id,
         (SELECT branch_name FROM last) AS last_branch,
         (SELECT repository FROM last) AS last_repository,
         (SELECT bookmark FROM tasks WHERE t.prompt_provider IS NOT NULL AND conversation_id = t.conversation_id
            AND session_id IS NOT NULL AND status = 'completed' ORDER BY position DESC LIMIT 1) AS last_bookmark
     ) inherited
     WHERE id = ANY(ARRAY(SELECT id FROM ready_tasks WHERE id = ANY($1))) ORDER BY array_position($1, id)`,
    [ids, runtime_id, boot_id, SPOILS_SESSION],
  );
