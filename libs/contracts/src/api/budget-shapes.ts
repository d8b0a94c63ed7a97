import { decimal, Field, int, oneOf, Optional, text } from '../schema/index.js';

const tokenLimit = () => int({ min: 1, max: 1e15 });
const dollarLimit = () => decimal({ min: 0.001, max: 1e9 });
const perMillion = () => decimal({ max: 1e6 });

/** A limit that is left out does not apply. Tokens count whole: input, output, and cache reads and writes. */
export class MonthlyBudget {
  @Optional(tokenLimit(), 'For a calendar month, in UTC.') monthly_tokens?: number;
  @Optional(dollarLimit(), 'For a calendar month, in UTC.') monthly_usd?: number;
}

export class AgentBudget extends MonthlyBudget {
  @Optional(tokenLimit(), 'For each run.') run_tokens?: number;
  @Optional(dollarLimit(), 'For each run.') run_usd?: number;
}

export class Spent {
  @Field(int({ max: Number.MAX_SAFE_INTEGER }), 'Input, output and cache together.') tokens!: number;
  @Field(decimal(), "By the workspace's prices, or else as the tool reports it if that is above 0, or else at an assumed price.") usd!: number;
}

export class ModelPrice {
  @Field(text({ min: 1, max: 200, trim: true, visible: true }), "As a task's usage names it. A `*` at the end stands for any ending.")
  model!: string;
  @Field(perMillion(), 'US dollars for a million tokens.') input!: number;
  @Field(perMillion()) output!: number;
  @Optional(perMillion(), 'As `input` by default.') cache_read?: number;
  @Optional(perMillion(), 'As `input` by default.') cache_write?: number;
}

const CAP_SCOPES = ['run', 'agent', 'workspace'] as const;

/** One limit, as it bears on one run. */
export class Cap {
  @Field(oneOf(CAP_SCOPES), "The agent's and the workspace's are monthly.") scope!: (typeof CAP_SCOPES)[number];
  @Field(oneOf(['tokens', 'usd'])) unit!: keyof Spent;
  @Field(decimal()) limit!: number;
  @Field(decimal(), 'How much of it is there for this run in all.') allowance!: number;
}
