import { InWorkspace } from '../common.js';
import { operationsOf } from '../operation.js';
import { Field, id, int, list, message, Nullable, Optional, text } from '../schema/index.js';

const { call } = operationsOf('run-scheduler', 'Tasks');

export const MAX_CHARTED_AGENTS = 5;

export class GetRunStatistics extends InWorkspace {
  @Optional(id()) agent_id?: string;
  @Optional(int({ min: 1, max: 365 }), 'Up to and with today; 30 by default.') days?: number;
  @Optional(int({ min: -840, max: 840 }), 'Days begin at midnight this far east of UTC.') utc_offset_minutes?: number;
}

export class DailyRuns {
  @Field(text(), 'When they were created, as YYYY-MM-DD.') date!: string;
  @Nullable(id(), 'Null for all the agents that `agent_ids` leaves out.') agent_id!: string | null;
  @Field(int()) runs!: number;
  @Field(int()) failures!: number;
  @Field(int({ max: Number.MAX_SAFE_INTEGER }), 'Input, output and cache together, as budgets count them.') tokens!: number;
}

export class RunStatistics {
  @Field(list(text()), 'Every day of the period, oldest first.') dates!: string[];
  @Field(list(id()), `The ${MAX_CHARTED_AGENTS} agents with the most runs, busiest first.`) agent_ids!: string[];
  @Field(list(message(DailyRuns))) items!: DailyRuns[];
}

export const getRunStatistics = call('getRunStatistics', {
  summary: 'Count the runs, failures and tokens of the tasks that you may read, by day and agent',
  route: 'GET /workspaces/{workspace_id}/run-statistics',
  who: 'member',
  input: GetRunStatistics,
  output: RunStatistics,
});
