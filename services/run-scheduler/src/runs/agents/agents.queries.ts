import type { Agent, agentActivity, Obstacle, QueryInput, StartRun } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import { placementColumns } from './placement.js';

/**
 * Adds or locks the agents that are about to get tasks, and marks them as waiting. Placements can arrive out of order,
 * so only a later revision replaces the stored one.
 */
export async function scheduleAgents(sql: Sql, runs: Pick<StartRun, 'placement' | 'owner_id' | 'hidden'>[]) {
  const agents = runs.map(({ placement, owner_id, hidden = false }) => ({
    ...placementColumns(placement),
    agent_id: placement.agent_id,
    workspace_id: placement.workspace_id,
    owner_id,
    hidden,
  }));
  await sql.query(
    `INSERT INTO scheduled_agents AS stored
       (agent_id, workspace_id, owner_id, hidden, waiting, revision, runtime_id, fallback_ids, max_concurrent_tasks, budget, network)
     SELECT DISTINCT ON (agent_id)
       agent_id, workspace_id, owner_id, hidden, true, revision, runtime_id, fallback_ids, max_concurrent_tasks, budget, network
     FROM json_populate_recordset(NULL::scheduled_agents, $1) ORDER BY agent_id, revision DESC
     ON CONFLICT (agent_id) DO UPDATE SET waiting = true, (revision, runtime_id, fallback_ids, max_concurrent_tasks, budget, network) = (
       SELECT (newest).revision, (newest).runtime_id, (newest).fallback_ids, (newest).max_concurrent_tasks, (newest).budget, (newest).network
       FROM (SELECT CASE WHEN excluded.revision > stored.revision THEN excluded ELSE stored END AS newest) chosen)`,
    [JSON.stringify(agents)],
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

/** Says how busy each agent is, in the order asked. Every read of an agent or of a list of them comes here. */
export const readActivity = (
  sql: Sql,
  agents: QueryInput<typeof agentActivity>['agents'],
): Promise<Pick<Agent, 'status' | 'runtime_mode' | 'running_tasks' | 'queued_tasks'>[]> =>
  sql.query(
    `SELECT coalesce(r.runtime_mode, '') AS runtime_mode, running_tasks,
       (SELECT count(*)::integer FROM tasks t WHERE t.agent_id = agent.id AND t.status = 'queued') AS queued_tasks, CASE
       WHEN running_tasks > 0 THEN 'working'
       WHEN r.id IS NOT NULL AND r.offline_since IS NULL THEN 'idle'
       WHEN r.id IS NOT NULL AND EXISTS (SELECT FROM runtimes WHERE id = ANY(fallback_ids) AND offline_since IS NULL) THEN 'idle'
       ELSE 'offline' END AS status
     FROM ROWS FROM (json_to_recordset($1::text::json) AS (agent_id uuid, runtime_id uuid, fallback_ids uuid[]))
       WITH ORDINALITY AS agent (id, runtime_id, fallback_ids, index)
     CROSS JOIN LATERAL (SELECT count(*)::integer AS running_tasks FROM tasks t
       WHERE t.agent_id = agent.id AND t.holds_slot AND t.completed_at IS NULL) running
     LEFT JOIN runtimes r ON r.id = agent.runtime_id ORDER BY index`,
    [JSON.stringify(agents)],
  );
