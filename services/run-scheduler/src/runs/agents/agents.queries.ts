import type { Obstacle } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import { scheduledAgentOf, type AgentToSchedule } from './placement.js';

/**
 * Adds or locks the agents that are about to get tasks, and marks them as waiting. Placements can arrive out of order,
 * so only a later revision replaces the stored one.
 */
export async function scheduleAgents(sql: Sql, agents: AgentToSchedule[]) {
  await sql.query(
    `INSERT INTO scheduled_agents AS stored
       (agent_id, workspace_id, owner_id, hidden, waiting, revision, runtime_id, fallback_ids, max_concurrent_tasks, budget, network)
     SELECT DISTINCT ON (agent_id)
       agent_id, workspace_id, owner_id, hidden, true, revision, runtime_id, fallback_ids, max_concurrent_tasks, budget, network
     FROM json_populate_recordset(NULL::scheduled_agents, $1) ORDER BY agent_id, revision DESC
     ON CONFLICT (agent_id) DO UPDATE SET waiting = true, (revision, runtime_id, fallback_ids, max_concurrent_tasks, budget, network) = (
       SELECT (newest).revision, (newest).runtime_id, (newest).fallback_ids, (newest).max_concurrent_tasks, (newest).budget, (newest).network
       FROM (SELECT CASE WHEN excluded.revision > stored.revision THEN excluded ELSE stored END AS newest) chosen)`,
    [JSON.stringify(agents.map(scheduledAgentOf))],
  );
}

/** Locks the agents in the order of their ids, and marks them as waiting. */
export async function markWaiting(sql: Sql, agentIds: string[]): Promise<void> {
  await sql.query(
    `UPDATE scheduled_agents SET waiting = true WHERE agent_id = ANY(ARRAY(
       SELECT agent_id FROM scheduled_agents WHERE agent_id = ANY($1) ORDER BY agent_id FOR NO KEY UPDATE))`,
    [agentIds],
  );
}

/** Keeps an agent's work off a runtime for a while, unless that runtime has been deleted. */
export async function startRuntimeCooldown(
  sql: Sql,
  { agent_id, runtime_id }: { agent_id: string; runtime_id: string | null },
  obstacle: Obstacle,
  forMs: number,
): Promise<void> {
  await sql.query(
    `INSERT INTO runtime_cooldowns (agent_id, runtime_id, obstacle, since, until)
     SELECT $1, id, $3, now(), now() + $4 * interval '1 ms' FROM runtimes WHERE id = $2
     ON CONFLICT (agent_id, runtime_id) DO UPDATE SET obstacle = $3, since = now(), until = excluded.until`,
    [agent_id, runtime_id, obstacle, forMs],
  );
}
