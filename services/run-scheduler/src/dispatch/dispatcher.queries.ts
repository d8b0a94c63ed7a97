import type { Sql, Transaction } from '@retinue/store';
import type { Line } from './fair-share.js';

export interface WaitingAgent {
  agent_id: string;
  /** This is the smaller of its own and its machine's. */
  free_slots: number;
  /** There is one for each person with a queued task, in the order of their turns. It is empty if none of them is ready. */
  lines: Line[];
}

/**
 * Lists the waiting agents that have a free slot and name one of a machine's online runtimes, as their own or as
 * a fallback. The one that has gone longest without a dispatch comes first. A full machine gives none.
 */
export const findWaitingAgents = (sql: Sql, machineId: string): Promise<WaitingAgent[]> =>
  sql.query(
    `WITH machine AS MATERIALIZED (
       SELECT ARRAY(SELECT id FROM runtimes WHERE machine_id = $1 AND offline_since IS NULL) AS runtime_ids,
         max_concurrent_tasks - (SELECT count(*) FROM tasks WHERE machine_id = $1 AND holds_slot) AS free_slots
       FROM machines WHERE id = $1
     ), agents AS MATERIALIZED (
       SELECT a.agent_id, a.last_served_at, a.last_originator_id, least(machine.free_slots,
         a.max_concurrent_tasks - (SELECT count(*) FROM tasks held WHERE held.agent_id = a.agent_id AND held.holds_slot)) AS free_slots
       FROM machine, LATERAL (
         SELECT * FROM scheduled_agents WHERE waiting AND runtime_id = ANY(machine.runtime_ids)
         UNION SELECT * FROM scheduled_agents WHERE waiting AND fallback_ids <> '{}' AND fallback_ids && machine.runtime_ids
       ) a WHERE machine.free_slots > 0
     )
     SELECT agent_id, free_slots::integer, ARRAY(
       SELECT json_build_object('originator_id', person.originator_id, 'priorities', ARRAY(
         SELECT priority FROM ready_tasks WHERE agent_id = agents.agent_id AND originator_id = person.originator_id
         ORDER BY priority DESC, queue_order LIMIT agents.free_slots))
       FROM waiting_originators(agents.agent_id) person
       ORDER BY person.originator_id <= agents.last_originator_id, person.originator_id) AS lines
     FROM agents WHERE free_slots > 0 ORDER BY last_served_at`,
    [machineId],
  );

/** Unmarks agents whose queued tasks have all ended. The lock comes first, or a task being committed could be missed. */
export async function clearWaiting(transaction: Transaction, agentIds: string[]): Promise<void> {
  await transaction.query('SELECT FROM scheduled_agents WHERE agent_id = ANY($1) ORDER BY agent_id FOR NO KEY UPDATE', [
    agentIds,
  ]);
  await transaction.query(
    `UPDATE scheduled_agents a SET waiting = false
     WHERE agent_id = ANY($1) AND NOT EXISTS (SELECT FROM tasks WHERE agent_id = a.agent_id AND status = 'queued')`,
    [agentIds],
  );
}
