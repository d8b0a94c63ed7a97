import { dollars, record, string, type Loose } from '../loose-json.js';
import { tokensIn, tokensSince } from '../token-counts.js';
import type { Counts, Tokens, Turn } from './turn.js';

/** How the tools that speak this protocol differ in counting. */
export interface UsageDialect {
  /** What the `usage` in the tool's result covers. */
  resultCounts: 'turn' | 'session';
  /** A message's `input_tokens` include its cached ones. */
  inputHoldsCache?: true;
}

function spentSince(before: Loose, total: Loose): Tokens {
  const cost = dollars(total.costUSD);
  return {
    ...tokensSince(tokensIn(before), tokensIn(total)),
    cost: cost && Math.max(0, cost - (dollars(before.costUSD) ?? 0)),
  };
}

const weigh = ({ input, output, cacheRead = 0, cacheWrite = 0 }: Tokens): number =>
  input + 5 * output + 0.1 * cacheRead + 1.25 * cacheWrite;

/** A resumed session gives only its whole cost. A turn's share is by tokens, each kind weighted as Claude models price it. */
function shareOfCost(tokens: Tokens, total: Loose): number | undefined {
  const [cost, whole] = [dollars(total.costUSD), weigh(tokensIn(total))];
  return cost === undefined || whole === 0 ? undefined : cost * Math.min(1, weigh(tokens) / whole);
}

const outputOf = (spent: Tokens[]): number => spent.reduce((sum, { output }) => sum + output, 0);

/** Counts a turn's usage from its messages as they come, and again from its result. */
export class ClaudeUsage {
  /** Each block of a message repeats the usage that it began with. Its output is known only at the end of its stream. */
  private readonly countedMessages = new Map<string, Counts>();
  /** What this turn's subagents have spent, which the `usage` in its result leaves out. */
  private bySubagents: [model: string, tokens: Tokens][] = [];
  /** The session's running totals by model as this turn began. A resumed session's are not known until its first result. */
  private totals?: Loose;

  constructor(
    private readonly dialect: UsageDialect,
    isResumed: boolean,
  ) {
    if (!isResumed) this.totals = {};
  }

  startTurn(): void {
    this.bySubagents = [];
    this.countedMessages.clear();
  }

  countMessage(turn: Turn, { id, model, usage }: Loose, isSubagents: boolean): void {
    const counted = this.countedMessages.get(string(id)) ?? tokensIn({});
    const said = tokensIn(usage);
    if (this.dialect.inputHoldsCache) said.input -= said.cacheRead + said.cacheWrite;
    const added = tokensSince(counted, said);
    for (const name of ['input', 'output', 'cacheRead', 'cacheWrite'] as const) counted[name] += added[name];
    this.countedMessages.set(string(id), counted);
    turn.spend(string(model), added);
    if (isSubagents) this.bySubagents.push([string(model), added]);
  }

  countResult(turn: Turn, result: Loose, sessionModel: string): void {
    const byModel = this.spentIn(result, sessionModel);
    const fromMessages = [...this.countedMessages.values()];
    // CodeBuddy's totals start again after a call that it refused.
    if (
      outputOf(byModel.map(([, tokens]) => tokens)) < outputOf(fromMessages) &&
      this.dialect.resultCounts === 'session'
    )
      return;
    if (byModel.length > 0) turn.forgetUsage();
    for (const spent of byModel) turn.spend(...spent);
  }

  /** `modelUsage` is the only whole account, and runs over the session. If nothing is returned, the messages' stands. */
  private spentIn({ modelUsage, usage }: Loose, sessionModel: string): [string, Tokens][] {
    const [before, totals] = [this.totals, Object.entries(record(modelUsage))];
    this.totals = totals.length > 0 ? record(modelUsage) : undefined;
    if (before && totals.length > 0)
      return totals.map(([model, total]) => [model, spentSince(record(before[model]), record(total))]);
    if (!usage || this.dialect.resultCounts !== 'turn') return [];
    const spent: [string, Tokens][] = [[sessionModel, tokensIn(usage)], ...this.bySubagents];
    return spent.map(([model, tokens]) => [
      model,
      { ...tokens, cost: shareOfCost(tokens, record(this.totals?.[model])) },
    ]);
  }
}
