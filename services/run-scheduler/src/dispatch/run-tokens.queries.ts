import type { RunActor } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import type { StoredOrigin, TaskRow } from '../runs/task.entity.js';

type TokenHolder = StoredOrigin &
  Pick<TaskRow, 'id' | 'first_task_id' | 'workspace_id' | 'agent_id' | 'conversation_id' | 'originator_id'> &
  Pick<TaskRow, 'sealed_secrets'> &
  Pick<RunActor, 'read_only' | 'skill_hashes'>;

/** Finds a token's active task. A warm process keeps its first token, which stands for each task that it serves. */
export async function findTokenHolder(sql: Sql, hash: Buffer): Promise<TokenHolder | undefined> {
  const [task] = await sql.query<TokenHolder>(
    `SELECT id, first_task_id, workspace_id, agent_id, conversation_id, originator_id, origin_kind, origin_id, trigger_id,
       sealed_secrets, (SELECT hidden FROM scheduled_agents WHERE agent_id = t.agent_id) AS read_only,
       jsonb_path_query_array(receipt, '$.skills[*].hash') AS skill_hashes
     FROM (SELECT * FROM tasks WHERE token_hash = $1 AND holds_slot
           UNION ALL SELECT * FROM tasks WHERE warm_token_hash = encode($1, 'hex') AND holds_slot) t
     WHERE status IN ('dispatched', 'running') LIMIT 1`,
    [hash],
  );
  return task;
}
