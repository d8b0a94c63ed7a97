import { conditionsOf, type Sql } from '@retinue/store';
import type { AgentChoice } from '../runs/work-signals.js';

/**
 * Finds the machines that could take work from those of the chosen agents that wait. Agents and machines with no free
 * slot are left out, since whatever frees one wakes the dispatcher again.
 */
export async function findMachinesFor(sql: Sql, choice: AgentChoice): Promise<string[]> {
  const parameters: unknown[] = [];
  const filters = {
    'a.agent_id = ANY(?)': choice.agent_ids,
    'a.workspace_id = ?': choice.workspace_id,
    '(a.runtime_id || a.fallback_ids) && ?': choice.runtime_ids,
  };
  const machines = await sql.query<{ id: string }>(
    `SELECT id FROM machines m WHERE id = ANY(ARRAY(
       SELECT machine_id FROM runtimes WHERE offline_since IS NULL AND id = ANY(ARRAY(
         SELECT unnest(a.runtime_id || a.fallback_ids) FROM scheduled_agents a
         WHERE a.waiting ${conditionsOf(filters, parameters)}
           AND a.max_concurrent_tasks > (SELECT count(*) FROM tasks held WHERE held.agent_id = a.agent_id AND held.holds_slot)))))
     AND max_concurrent_tasks > (SELECT count(*) FROM tasks WHERE machine_id = m.id AND holds_slot)`,
    parameters,
  );
  return machines.map(({ id }) => id);
}
