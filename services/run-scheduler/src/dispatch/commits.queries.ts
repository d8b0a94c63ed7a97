import type { Sql } from '@retinue/store';
import type { TaskRow } from '../runs/task.entity.js';

/** Locks a machine, and then agents in the order of their ids. Replicas then take turns at counting their slots. */
export async function lockMachineAndAgents(sql: Sql, machineId: string, agentIds: string[]): Promise<void> {
  await sql.query(
    'SELECT FROM machines m, scheduled_agents a WHERE m.id = $1 AND a.agent_id = ANY($2) ORDER BY a.agent_id FOR NO KEY UPDATE',
    [machineId, agentIds],
  );
}

/**
 * Sends the agents of these tasks to the back of their machine's line, and notes whose turn each had last, and whether it
 * has queued tasks besides these.
 */
export async function markServed(
  sql: Sql,
  dispatched: Pick<TaskRow, 'id' | 'agent_id' | 'originator_id'>[],
): Promise<void> {
  const lastOriginators = new Map(dispatched.map(({ agent_id, originator_id }) => [agent_id, originator_id]));
  await sql.query(
    `UPDATE scheduled_agents a SET last_served_at = clock_timestamp(),
       last_originator_id = ($2::uuid[])[array_position($1::uuid[], agent_id)],
       waiting = (SELECT originator_id FROM tasks WHERE agent_id = a.agent_id AND status = 'queued' AND id <> ALL($3)
                  ORDER BY originator_id, priority DESC LIMIT 1) IS NOT NULL
     WHERE agent_id = ANY($1::uuid[])`,
    [[...lastOriginators.keys()], [...lastOriginators.values()], dispatched.map(({ id }) => id)],
  );
}
