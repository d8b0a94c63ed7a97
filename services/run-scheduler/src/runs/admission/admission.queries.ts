import type { AgentBudget } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import { readBudgetStatuses } from '../../budgets/spending.js';
import type { AgentState } from './agent-state.js';

/**
 * Loads all that `admit` needs to know of these agents, by their ids. The counts of free slots are exact only while
 * the machine and the agent are locked. A cooldown for being offline ends as soon as its machine is heard from.
 */
export async function readAgentStates(sql: Sql, agentIds: string[]): Promise<Map<string, AgentState>> {
  if (agentIds.length === 0) return new Map();
  const agents = await sql.query<AgentState & { own_budget: AgentBudget | null; has_budget: boolean }>(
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
        ) runtime) AS runtimes
     FROM scheduled_agents a WHERE a.agent_id = ANY($1)`,
    [agentIds],
  );
  const budgets = await readBudgetStatuses(
    sql,
    agents.filter(({ has_budget }) => has_budget),
  );
  return new Map(agents.map((agent) => [agent.agent_id, { ...agent, budget: budgets.get(agent.agent_id) }]));
}
