/** These rules say what usage counts for. Runs, statistics, budgets and the daemon's meter all go by them. */
import type { Cap, ModelPrice, Spent } from './api/budget-shapes.js';
import type { Usage } from './api/usage.js';

type Price = Omit<ModelPrice, 'model'>;

export const TOKEN_KINDS = ['input_tokens', 'output_tokens', 'cache_read_tokens', 'cache_write_tokens'] as const;

/** Wherever one figure is given for tokens, it is this sum of all their kinds. */
export const tokenCount = (usage: Pick<Usage, (typeof TOKEN_KINDS)[number]>): number =>
  TOKEN_KINDS.reduce((sum, kind) => sum + usage[kind], 0);

/** A model with no price and no reported cost counts at this. If it were free, a limit in money would never bite. */
const ASSUMED_PRICE: Price = { input: 5, output: 25, cache_read: 0.5, cache_write: 6.25 };

/** The exact name wins, and then the longest pattern. */
function priceOf(model: string, prices: ModelPrice[]): Price | undefined {
  const name = model.toLowerCase();
  const fit = (price: ModelPrice): number => {
    const pattern = price.model.toLowerCase();
    if (pattern === name) return Number.MAX_SAFE_INTEGER;
    return pattern.endsWith('*') && name.startsWith(pattern.slice(0, -1)) ? pattern.length : 0;
  };
  return prices.filter((price) => fit(price) > 0).toSorted((a, b) => fit(b) - fit(a))[0];
}

const costAt = ({ input, output, cache_read = input, cache_write = input }: Price, usage: Usage): number =>
  (usage.input_tokens * input +
    usage.output_tokens * output +
    usage.cache_read_tokens * cache_read +
    usage.cache_write_tokens * cache_write) /
  1e6;

/** Tools report a cost of 0 for any model whose price they do not know, so only a price of 0 makes a model free. */
function costOf(usage: Usage, prices: ModelPrice[]): number {
  const price = priceOf(usage.model, prices);
  return price ? costAt(price, usage) : usage.cost_usd || costAt(ASSUMED_PRICE, usage);
}

export const isCostAssumed = (usage: Usage[], prices: ModelPrice[]): boolean =>
  usage.some(({ model, cost_usd }) => !cost_usd && !priceOf(model, prices));

/** Rounds to a billionth of a dollar, so that a sum which should reach a limit does not fall a rounding error short. */
const rounded = (amount: number): number => Math.min(Number(amount.toFixed(9)), Number.MAX_SAFE_INTEGER);

export function spentOn(usage: Usage[], prices: ModelPrice[]): Spent {
  let [tokens, usd] = [0, 0];
  for (const entry of usage) {
    tokens += tokenCount(entry);
    usd += costOf(entry, prices);
  }
  return { tokens: rounded(tokens), usd: rounded(usd) };
}

export const capReached = (caps: Cap[], spent: Spent): Cap | undefined =>
  caps.find(({ unit, allowance }) => spent[unit] >= rounded(allowance));

export const amountText = (unit: keyof Spent, amount: number): string =>
  unit === 'tokens'
    ? `${amount.toLocaleString('en-US')} tokens`
    : `$${amount.toLocaleString('en-US', { minimumFractionDigits: 2, maximumFractionDigits: amount < 1 ? 4 : 2 })}`;
