import { capReached, spentOn } from '@retinue/contracts';
import fc from 'fast-check';
import { capsOf } from './caps.js';

const MILLION_EACH = { input_tokens: 1e6, output_tokens: 1e6, cache_read_tokens: 1e6, cache_write_tokens: 1e6 };
const PRICES = [
  { model: 'big*', input: 1, output: 2 },
  { model: 'big-2*', input: 2, output: 4, cache_read: 0, cache_write: 3 },
  { model: 'Big-2', input: 0, output: 0 },
];

it.each([
  ['big-1', undefined, 5],
  ['big-1', 99, 5],
  ['BIG-2-fast', undefined, 9],
  ['big-2', 99, 0],
  ['small', 0.5, 0.5],
  ['small', 0, 36.75],
  ['small', undefined, 36.75],
])('counts %s, with a reported cost of %s, as $%d and all of its tokens', (model, cost_usd, usd) => {
  expect(spentOn([{ model, cost_usd, ...MILLION_EACH }], PRICES)).toEqual({ tokens: 4e6, usd });
});

it('has a run reach a cap exactly when it, its agent or its workspace has spent a limit', () => {
  const [cents, limit] = [fc.nat(50), fc.option(fc.integer({ min: 1, max: 100 }), { nil: undefined })];
  const usd = (amount) => amount && amount / 100;
  fc.assert(
    fc.property(fc.tuple(cents, cents, cents), fc.tuple(limit, limit, limit), ([own, sameAgent, others], limits) => {
      const totals = [own, own + sameAgent, own + sameAgent + others];
      const [run, agent, workspace] = totals.map((total) => ({ tokens: 0, usd: usd(total) }));
      const budgetStatus = {
        agent_budget: { run_usd: usd(limits[0]), monthly_usd: usd(limits[1]) },
        workspace_budget: { monthly_usd: usd(limits[2]) },
        agent_spent: agent,
        workspace_spent: workspace,
      };
      const reached = ['run', 'agent', 'workspace'].find((_, index) => totals[index] >= limits[index]);
      expect(capReached(capsOf(budgetStatus, run), run)?.scope).toBe(reached);
    }),
    { seed: 1, numRuns: 2_000 },
  );
});
