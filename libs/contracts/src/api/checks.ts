import { operationsOf } from '../operation.js';
import { bool, Field, id, int, list, message, oneOf, Optional, text } from '../schema/index.js';
import { AgentRef } from './agent-shapes.js';

const { call } = operationsOf('run-scheduler', 'Tasks');

export const MAX_CHECK_SECONDS = 18;
export const MAX_LISTED_TOOLS = 500;
export const MAX_FINDING_NAME = 200;
export const MAX_FINDING_DETAIL = 1_000;

const SUBJECTS = ['runtime', 'tool', 'sign_in', 'model', 'mcp_server', 'skill'] as const;
const VERDICTS = ['ok', 'unknown', 'failed'] as const;

export class Finding {
  @Field(oneOf(SUBJECTS)) subject!: (typeof SUBJECTS)[number];
  @Field(text({ max: MAX_FINDING_NAME }), 'Of the tool, model, server or skill. It may be empty.') name!: string;
  @Field(oneOf(VERDICTS), '`unknown` where only a run could tell.') verdict!: (typeof VERDICTS)[number];
  @Field(text({ max: MAX_FINDING_DETAIL })) detail!: string;
  @Optional(list(text({ max: MAX_FINDING_NAME }), { max: MAX_LISTED_TOOLS }), 'What an MCP server lists.')
  tools?: string[];
}

export class RuntimeCheck {
  @Field(id()) runtime_id!: string;
  @Field(text()) runtime_name!: string;
  @Field(list(message(Finding))) findings!: Finding[];
}

export class AgentCheck {
  @Field(bool(), 'Nothing failed on any runtime. Some findings may be `unknown`.') passed!: boolean;
  @Field(list(message(RuntimeCheck)), "The agent's runtime, and then its fallbacks.") runtimes!: RuntimeCheck[];
}

export class CheckAgent extends AgentRef {
  @Optional(int({ min: 1, max: MAX_CHECK_SECONDS }), 'How long a machine waits for the tool and its servers. The most, by default.')
  timeout_seconds?: number;
}

export const checkAgent = call('checkAgent', {
  summary: "Ask an agent's machines whether its tool, model, MCP servers and skills work. It spends no tokens",
  route: 'POST /workspaces/{workspace_id}/agents/{agent_id}/check',
  who: 'member',
  heavy: true,
  changesNothing: true,
  input: CheckAgent,
  output: AgentCheck,
  errors: ['agent_not_found', 'invocation_not_allowed', 'agent_archived', 'agent_unbound'],
});
