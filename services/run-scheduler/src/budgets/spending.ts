import type { AgentBudget, Spent } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import { readSpenders } from './budgets.queries.js';
import type { BudgetStatus } from './caps.js';

/**
 * Works out what a run adds to this month's totals when its own total goes from `earlier` to `later`. A correction
 * takes back no more than the run has put into this month, or it would make room there.
 */
export function addedThisMonth(earlier: Spent | null, later: Spent, beforeMonth: Spent | null): Spent {
  const added = (unit: keyof Spent): number => {
    const floor = beforeMonth?.[unit] ?? 0;
    return Math.max(floor, later[unit]) - Math.max(floor, earlier?.[unit] ?? 0);
  };
  return { tokens: added('tokens'), usd: added('usd') };
}

/** Reads the budgets over each of these agents, by the agent's id. */
export async function readBudgetStatuses(
  sql: Sql,
  agents: { agent_id: string; workspace_id: string; own_budget: AgentBudget | null }[],
): Promise<Map<string, BudgetStatus>> {
  if (agents.length === 0) return new Map();
  const ids = new Set(agents.flatMap(({ agent_id, workspace_id }) => [agent_id, workspace_id]));
  const spenders = new Map((await readSpenders(sql, [...ids])).map((spender) => [spender.id, spender]));
  return new Map(
    agents.map(({ agent_id, workspace_id, own_budget }) => {
      const { budget: workspace_budget, spent: workspace_spent, prices } = spenders.get(workspace_id)!;
      const agent_spent = spenders.get(agent_id)!.spent;
      return [agent_id, { agent_budget: own_budget, agent_spent, workspace_budget, workspace_spent, prices }];
    }),
  );
}
