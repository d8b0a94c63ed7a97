import type { AgentActivity, AgentBudget } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import { readBudgetStatuses } from '../../budgets/spending.js';
import { scheduledAgentOf, type AgentToSchedule } from '../agents/placement.js';
import type { AgentState } from './agent-state.js';

export type AgentWithLoad = AgentState & Pick<AgentActivity, 'running_tasks' | 'queued_tasks'>;

/** Loads all that `admit` needs to know of these scheduled agents, by their ids. */
export const readAgentStates = (sql: Sql, agentIds: string[]): Promise<Map<string, AgentState>> =>
  readStates(sql, agentIds, []);

/** Loads the same for agents that may never have had a task, going by the placements given, and counts their tasks. */
export const readPlacedAgents = (sql: Sql, agents: AgentToSchedule[]): Promise<Map<string, AgentWithLoad>> =>
  readStates(sql, [], agents);

/**
 * The counts of free slots are exact only while the machine and the agent are locked. A cooldown for being offline ends
 * as soon as its machine is heard from. Dispatch has no use for the counts of tasks, so they are made only for `placed`.
 */
async function readStates(sql: Sql, ids: string[], placed: AgentToSchedule[]): Promise<Map<string, AgentWithLoad>> {
  if (ids.length + placed.length === 0) return new Map();
  const agents = await sql.query<AgentWithLoad & { own_budget: AgentBudget | null; has_budget: boolean }>(
    `SELECT a.agent_id, a.workspace_id, a.owner_id, a.hidden, a.revision, a.fallback_ids <> '{}' AS has_fallbacks, a.network,
       CASE WHEN EXISTS (SELECT FROM restricted_workspaces WHERE workspace_id = a.workspace_id)
         THEN 'restricted' ELSE 'internet' END AS workspace_network,
       a.budget AS own_budget,
       a.budget IS NOT NULL OR EXISTS (SELECT FROM workspace_budgets WHERE workspace_id = a.workspace_id AND budget <> '{}') AS has_budget,
       a.max_concurrent_tasks - (SELECT count(*)::integer FROM tasks held WHERE held.agent_id = a.agent_id AND held.holds_slot) AS free_slots,
       (SELECT coalesce(json_agg(runtime), '[]') FROM (
          SELECT r.id AS runtime_id, coalesce(r.custom_name, r.name) AS runtime_name, r.machine_id, m.boot_id, r.provider,
            r.profile_id, r.runtime_mode, r.owner_id, r.visibility, r.metadata -> 'sandbox' AS sandbox,
            extract(epoch FROM now() - r.offline_since) * 1000 AS offline_for_ms,
            m.max_concurrent_tasks - (SELECT count(*) FROM tasks held WHERE held.machine_id = m.id AND held.holds_slot) AS free_slots,
            (SELECT obstacle FROM runtime_cooldowns WHERE agent_id = a.agent_id AND runtime_id = r.id AND until > now()
               AND (obstacle <> 'offline' OR since > m.last_seen_at)) AS cooldown
          FROM runtimes r JOIN machines m ON m.id = r.machine_id WHERE r.id = ANY(a.runtime_id || a.fallback_ids)
          ORDER BY array_position(a.runtime_id || a.fallback_ids, r.id)
        ) runtime) AS runtimes,
       (SELECT count(*)::integer FROM tasks WHERE a.is_placed AND agent_id = a.agent_id AND holds_slot AND completed_at IS NULL) AS running_tasks,
       (SELECT count(*)::integer FROM tasks WHERE a.is_placed AND agent_id = a.agent_id AND status = 'queued') AS queued_tasks
     FROM (
       SELECT *, false AS is_placed FROM scheduled_agents WHERE agent_id = ANY($1)
       UNION ALL SELECT *, true FROM json_populate_recordset(NULL::scheduled_agents, $2)
     ) a`,
    [ids, JSON.stringify(placed.map(scheduledAgentOf))],
  );
  const budgets = await readBudgetStatuses(
    sql,
    agents.filter(({ has_budget }) => has_budget),
  );
  return new Map(agents.map((agent) => [agent.agent_id, { ...agent, budget: budgets.get(agent.agent_id) }]));
}

/** Finds those of these conversations in which a new task would not be ready, as the view `ready_tasks` says. */
export async function findBusyConversations(sql: Sql, ids: string[]): Promise<string[]> {
  if (ids.length === 0) return [];
  const busy = await sql.query<{ id: string }>(
    `SELECT id FROM unnest($1::uuid[]) AS asked (id)
     WHERE EXISTS (SELECT FROM tasks WHERE conversation_id = asked.id AND holds_slot)
        OR EXISTS (SELECT FROM tasks WHERE conversation_id = asked.id AND status IN ('deferred', 'queued'))`,
    [ids],
  );
  return busy.map(({ id }) => id);
}
