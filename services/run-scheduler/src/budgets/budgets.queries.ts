import type { ModelPrice, MonthlyBudget, MonthlySpending, Spent } from '@retinue/contracts';
import type { Sql } from '@retinue/store';

export interface Spender extends MonthlySpending {
  id: string;
  /** Only a workspace has its budget and prices here. An agent's budget comes with its placement. */
  budget: MonthlyBudget;
  prices: ModelPrice[];
}

/** Reads what each of these agents and workspaces has spent this month, in the order asked. */
export const readSpenders = (sql: Sql, ids: string[]): Promise<Spender[]> =>
  sql.query(
    `SELECT asked.id, to_char(now() AT TIME ZONE 'UTC', 'YYYY-MM') AS month,
       json_build_object('tokens', least(greatest(s.tokens, 0), $2), 'usd', round(greatest(s.usd, 0), 9)) AS spent,
       coalesce(w.budget, '{}') AS budget, coalesce(w.prices, '[]') AS prices
     FROM unnest($1::uuid[]) WITH ORDINALITY AS asked (id, index)
     LEFT JOIN spending s ON s.spender_id = asked.id AND s.month = date_trunc('month', now() AT TIME ZONE 'UTC')::date
     LEFT JOIN workspace_budgets w ON w.workspace_id = asked.id
     ORDER BY index`,
    [ids, Number.MAX_SAFE_INTEGER],
  );

/** An amount is negative where a tool's final account is below the estimate. */
export type Amount = Spent & { workspace_id: string; agent_id: string };

/** Adds each amount to its agent's and its workspace's month. Rows are locked in order, so replicas cannot deadlock. */
export async function addToSpending(sql: Sql, amounts: Amount[]): Promise<void> {
  await sql.query(
    `INSERT INTO spending AS s (spender_id, month, workspace_id, tokens, usd)
     SELECT spender_id, date_trunc('month', now() AT TIME ZONE 'UTC')::date, workspace_id, sum(tokens), sum(usd)
     FROM json_to_recordset($1) AS amount (workspace_id uuid, agent_id uuid, tokens numeric, usd numeric),
       unnest(ARRAY[workspace_id, agent_id]) AS spender_id
     GROUP BY spender_id, workspace_id ORDER BY spender_id
     ON CONFLICT (spender_id, month) DO UPDATE SET tokens = s.tokens + excluded.tokens, usd = s.usd + excluded.usd`,
    [JSON.stringify(amounts)],
  );
}

/** Stores whichever of the budget and the prices is given, and keeps the other. */
export async function storeWorkspaceBudget(
  sql: Sql,
  workspaceId: string,
  { budget, prices }: { budget?: MonthlyBudget; prices?: ModelPrice[] },
): Promise<void> {
  await sql.query(
    `INSERT INTO workspace_budgets AS w VALUES ($1, coalesce($2::jsonb, '{}'), coalesce($3::jsonb, '[]'))
     ON CONFLICT (workspace_id) DO UPDATE SET budget = coalesce($2, w.budget), prices = coalesce($3, w.prices)`,
    [workspaceId, JSON.stringify(budget), JSON.stringify(prices)],
  );
}
