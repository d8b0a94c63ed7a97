import type { AgentBudget, ModelPrice, MonthlySpending } from '@retinue/contracts';
import type { Command } from 'commander';
import { dollars, tokens } from '../input.js';
import { printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import { onAgent } from '../references.js';
import type { Session } from '../session.js';

type Limit = number | 'none';
type LimitFlags = OutputOptions & Partial<Record<'runTokens' | 'runUsd' | 'monthlyTokens' | 'monthlyUsd', Limit>>;

const orNone =
  (read: (value: string) => number) =>
  (value: string): Limit =>
    value.toLowerCase() === 'none' ? 'none' : read(value);

const withMonthlyLimits = (command: Command): Command =>
  withOutput(command, 'table')
    .option('--monthly-tokens <count>', 'such as 50m; "none" lifts it', orNone(tokens))
    .option('--monthly-usd <dollars>', '"none" lifts it', orNone(dollars));

/** Returns undefined if no limit was given. */
function changed(budget: AgentBudget, flags: LimitFlags): AgentBudget | undefined {
  const given = Object.entries({
    run_tokens: flags.runTokens,
    run_usd: flags.runUsd,
    monthly_tokens: flags.monthlyTokens,
    monthly_usd: flags.monthlyUsd,
  }).filter(([, limit]) => limit !== undefined);
  if (given.length === 0) return undefined;
  return Object.fromEntries(
    Object.entries<Limit | undefined>({ ...budget, ...Object.fromEntries(given) }).filter(
      ([, limit]) => limit !== 'none',
    ),
  );
}

function printBudget(budget: AgentBudget, { month, spent }: MonthlySpending, options: OutputOptions): void {
  if (options.output === 'json') return printOne({ month, spent, budget }, options);
  const rows = [
    { name: `spent in ${month}`, ...spent },
    { name: 'limit for a month', tokens: budget.monthly_tokens, usd: budget.monthly_usd },
    ...(budget.run_tokens || budget.run_usd
      ? [{ name: 'limit for a run', tokens: budget.run_tokens, usd: budget.run_usd }]
      : []),
  ];
  printList(rows, options, {
    BUDGET: ({ name }) => name,
    TOKENS: (row) => row.tokens?.toLocaleString('en-US') ?? 'none',
    USD: ({ usd }) => usd?.toLocaleString('en-US', { minimumFractionDigits: 2, maximumFractionDigits: 4 }) ?? 'none',
  });
}

export function agentBudgetCommand(agent: Command, session: Session): void {
  withMonthlyLimits(agent.command('budget <agent>'))
    .description('show what an agent has spent this month, and change the limits that are given')
    .option('--run-tokens <count>', 'for each run, such as 500k; "none" lifts it', orNone(tokens))
    .option('--run-usd <dollars>', 'for each run; "none" lifts it', orNone(dollars))
    .action(async (ref: string, flags: LimitFlags) => {
      const { api, agent_id } = await onAgent(session, ref);
      const current = await api.getAgent({ agent_id });
      const budget = changed(current.budget, flags);
      const saved = budget ? await api.updateAgent({ agent_id, budget, base_revision: current.revision }) : current;
      printBudget(saved.budget, await api.getAgentSpending({ agent_id }), flags);
    });
}

const PRICE_COLUMNS: Columns<ModelPrice> = {
  MODEL: ({ model }) => model,
  INPUT: ({ input }) => input,
  OUTPUT: ({ output }) => output,
  'CACHE READ': ({ input, cache_read = input }) => cache_read,
  'CACHE WRITE': ({ input, cache_write = input }) => cache_write,
};

function priceCommands(price: Command, session: Session): void {
  const without = (prices: ModelPrice[], name: string): ModelPrice[] =>
    prices.filter(({ model }) => model.toLowerCase() !== name.toLowerCase());
  const save = async (prices: ModelPrice[], options: OutputOptions): Promise<void> =>
    printList((await session.api.updateWorkspaceBudget({ prices })).prices, options, PRICE_COLUMNS);

  withOutput(price.command('list'), 'table')
    .description('list the prices')
    .action(async (options: OutputOptions) =>
      printList((await session.api.getWorkspaceBudget()).prices, options, PRICE_COLUMNS),
    );

  withOutput(price.command('set <model>'), 'table')
    .description('give a model a price; a * at the end of its name stands for any ending')
    .requiredOption('--input-usd <dollars>', 'for a million input tokens', dollars)
    .requiredOption('--output-usd <dollars>', 'for a million output tokens', dollars)
    .option('--cache-read-usd <dollars>', 'as for input by default', dollars)
    .option('--cache-write-usd <dollars>', 'as for input by default', dollars)
    .action(
      async (
        model: string,
        flags: OutputOptions & { inputUsd: number; outputUsd: number; cacheReadUsd?: number; cacheWriteUsd?: number },
      ) => {
        const { inputUsd: input, outputUsd: output, cacheReadUsd: cache_read, cacheWriteUsd: cache_write } = flags;
        const { prices } = await session.api.getWorkspaceBudget();
        await save([...without(prices, model), { model, input, output, cache_read, cache_write }], flags);
      },
    );

  withOutput(price.command('remove <model>'), 'table')
    .description("remove a model's price")
    .action(async (model: string, options: OutputOptions) => {
      const { prices } = await session.api.getWorkspaceBudget();
      const left = without(prices, model);
      if (left.length === prices.length) throw new Error(`There is no price for "${model}".`);
      await save(left, options);
    });
}

export function workspaceBudgetCommands(workspace: Command, session: Session): void {
  withMonthlyLimits(workspace.command('budget'))
    .description('show what the workspace has spent this month, and change the limits that are given')
    .action(async (flags: LimitFlags) => {
      const current = await session.api.getWorkspaceBudget();
      const budget = changed(current.budget, flags);
      const saved = budget ? await session.api.updateWorkspaceBudget({ budget }) : current;
      printBudget(saved.budget, saved, flags);
    });

  priceCommands(workspace.command('price').description("the models' prices that budgets in money count by"), session);
}
