import type { Sql } from '@retinue/store';

/** Locks a machine, and then agents in the order of their ids. Replicas then take turns at counting their slots. */
export async function lockMachineAndAgents(sql: Sql, machineId: string, agentIds: string[]): Promise<void> {
  await sql.query(
    'SELECT FROM machines m, scheduled_agents a WHERE m.id = $1 AND a.agent_id = ANY($2) ORDER BY a.agent_id FOR NO KEY UPDATE',
    [machineId, agentIds],
  );
}

/** Sends these agents to the back of their machine's line, and notes whether they have queued tasks besides these. */
export async function markServed(sql: Sql, agentIds: string[], dispatchedIds: string[]): Promise<void> {
  await sql.query(
    `UPDATE scheduled_agents a SET last_served_at = clock_timestamp(), waiting = (
       SELECT priority FROM tasks WHERE agent_id = a.agent_id AND status = 'queued' AND id <> ALL($2)
       ORDER BY priority DESC LIMIT 1) IS NOT NULL
     WHERE agent_id = ANY($1)`,
    [agentIds, dispatchedIds],
  );
}
