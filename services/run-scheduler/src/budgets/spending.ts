/** Each agent's and each workspace's total for a month is kept as runs report. In these fragments `l` is a scheduled agent. */
import type { Spent } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import type { BudgetStatus } from './caps.js';

export const THIS_MONTH = `date_trunc('month', now() AT TIME ZONE 'UTC')::date`;

/** SQL: the `Spent` of this agent or workspace. */
export const spentThisMonth = (spenderId: string): string => `coalesce(
  (SELECT json_build_object('tokens', least(greatest(tokens, 0), ${Number.MAX_SAFE_INTEGER}), 'usd', round(greatest(usd, 0), 9))
   FROM spending WHERE spender_id = ${spenderId} AND month = ${THIS_MONTH}), '{"tokens": 0, "usd": 0}')`;

const isSpent = (spenderId: string, budget: string): string => `EXISTS (
  SELECT FROM spending s WHERE s.spender_id = ${spenderId} AND s.month = ${THIS_MONTH}
    AND (s.tokens >= (${budget} ->> 'monthly_tokens')::numeric OR round(s.usd, 9) >= (${budget} ->> 'monthly_usd')::numeric))`;

/** SQL: the wait reason of an agent whose work a budget holds, or else null. */
export const BUDGET_HOLD = `(CASE
  WHEN l.budget IS NOT NULL AND ${isSpent('l.agent_id', 'l.budget')} THEN 'agent_budget_spent'
  WHEN (SELECT ${isSpent('w.workspace_id', 'w.budget')} FROM workspace_budgets w WHERE w.workspace_id = l.workspace_id)
    THEN 'workspace_budget_spent' END)`;

export const HAS_BUDGET = `(l.budget IS NOT NULL
  OR EXISTS (SELECT FROM workspace_budgets w WHERE w.workspace_id = l.workspace_id AND w.budget <> '{}'))`;

/**
 * SQL: adds to the totals a JSON list of `{workspace_id, agent_id, tokens, usd}`. An amount is negative where a tool's
 * final account is below the estimate. Rows are locked in order, so that replicas cannot deadlock.
 */
export const addToSpending = (amounts: string): string => `
  INSERT INTO spending AS s (spender_id, month, workspace_id, tokens, usd)
  SELECT spender_id, ${THIS_MONTH}, workspace_id, sum(tokens), sum(usd)
  FROM json_to_recordset(${amounts}) AS amount (workspace_id uuid, agent_id uuid, tokens numeric, usd numeric),
    unnest(ARRAY[workspace_id, agent_id]) AS spender_id
  GROUP BY spender_id, workspace_id ORDER BY spender_id
  ON CONFLICT (spender_id, month) DO UPDATE SET tokens = s.tokens + excluded.tokens, usd = s.usd + excluded.usd`;

/**
 * What a run adds to this month's totals when its own goes from `earlier` to `later`. A correction takes back no more
 * than the run has put into this month, or it would make room there.
 */
export function addedThisMonth(earlier: Spent | null, later: Spent, beforeMonth: Spent | null): Spent {
  const added = (unit: keyof Spent): number => {
    const floor = beforeMonth?.[unit] ?? 0;
    return Math.max(floor, later[unit]) - Math.max(floor, earlier?.[unit] ?? 0);
  };
  return { tokens: added('tokens'), usd: added('usd') };
}

/** SQL: what the task `t` had spent when this month began. It has to be stored before the task spends more. */
export const SPENT_BEFORE_MONTH = `CASE WHEN t.dispatched_at < date_trunc('month', now(), 'UTC')
  THEN coalesce(t.spent_before_month, t.spent, '{"tokens": 0, "usd": 0}') END`;

/** By agent. */
export async function readBudgetStatuses(sql: Sql, agentIds: string[]): Promise<Map<string, BudgetStatus>> {
  if (agentIds.length === 0) return new Map();
  const rows = await sql.query<BudgetStatus & { agent_id: string }>(
    `SELECT l.agent_id, l.budget AS agent_budget, w.budget AS workspace_budget, coalesce(w.prices, '[]') AS prices,
       ${spentThisMonth('l.agent_id')} AS agent_spent, ${spentThisMonth('l.workspace_id')} AS workspace_spent
     FROM lanes l LEFT JOIN workspace_budgets w USING (workspace_id) WHERE l.agent_id = ANY($1)`,
    [agentIds],
  );
  return new Map(rows.map((row) => [row.agent_id, row]));
}
