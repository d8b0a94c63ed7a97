import type { AgentBudget, Cap, ModelPrice, MonthlyBudget, Spent } from '@retinue/contracts';

const NOTHING_SPENT: Spent = { tokens: 0, usd: 0 };

/** These are the budgets over one agent, and this month's totals. */
export interface BudgetStatus {
  agent_budget: AgentBudget | null;
  agent_spent: Spent;
  workspace_budget: MonthlyBudget | null;
  workspace_spent: Spent;
  prices: ModelPrice[];
}

/** Lists the limits over a run. `own` is what the run has spent so far, which the month's totals include. */
export function capsOf(budgetStatus: BudgetStatus, own = NOTHING_SPENT): Cap[] {
  return (['tokens', 'usd'] as const).flatMap((unit) => {
    const limits: [Cap['scope'], limit: number | undefined, byOthers: number][] = [
      ['run', budgetStatus.agent_budget?.[`run_${unit}`], 0],
      ['agent', budgetStatus.agent_budget?.[`monthly_${unit}`], budgetStatus.agent_spent[unit] - own[unit]],
      ['workspace', budgetStatus.workspace_budget?.[`monthly_${unit}`], budgetStatus.workspace_spent[unit] - own[unit]],
    ];
    return limits.flatMap(([scope, limit, byOthers]) =>
      limit === undefined ? [] : [{ scope, unit, limit, allowance: Math.max(0, limit - byOthers) }],
    );
  });
}
