import type { Sql } from '@retinue/store';
import type { AgentChoice } from '../runs/work-signals.js';

/**
 * Finds the machines that could take work from those of the chosen agents that wait. Agents and machines with no free
 * slot are left out, since whatever frees one wakes the dispatcher again.
 */
export async function findMachinesFor(sql: Sql, choice: AgentChoice): Promise<string[]> {
  const machines = await sql.query<{ id: string }>(
    `SELECT id FROM machines m WHERE id = ANY(ARRAY(
       SELECT machine_id FROM runtimes WHERE offline_since IS NULL AND id = ANY(ARRAY(
         SELECT unnest(a.runtime_id || a.fallback_ids) FROM scheduled_agents a
         WHERE a.waiting AND ($1::uuid[] IS NULL OR a.agent_id = ANY($1)) AND ($2::uuid IS NULL OR a.workspace_id = $2)
           AND ($3::uuid[] IS NULL OR (a.runtime_id || a.fallback_ids) && $3)
           AND a.max_concurrent_tasks > (SELECT count(*) FROM tasks held WHERE held.agent_id = a.agent_id AND held.holds_slot)))))
     AND max_concurrent_tasks > (SELECT count(*) FROM tasks WHERE machine_id = m.id AND holds_slot)`,
    [choice.agent_ids, choice.workspace_id, choice.runtime_ids],
  );
  return machines.map(({ id }) => id);
}
