import { InWorkspace, listOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { Field, id, int, list, Optional, text } from '../schema/index.js';
import { AgentRef } from './agent-shapes.js';

const { call } = operationsOf('agent-config', 'Agents');

export class WaitingSecrets {
  @Field(id()) agent_id!: string;
  @Field(text()) agent_name!: string;
  @Field(int(), 'How many variables wait.') variable_count!: number;
  @Field(list(text()), "The agent's own MCP servers that wait.") mcp_servers!: string[];
  @Field(list(text()), 'The runtimes on which runs go without them.') runtime_names!: string[];
  @Field(list(id()), 'Who owns those machines, and could read the secrets.') machine_owner_ids!: string[];
}

export class ListWaitingSecrets extends InWorkspace {
  @Optional(id(), 'Only this agent.') agent_id?: string;
}

export const listWaitingSecrets = call('listWaitingSecrets', {
  summary: "List the agents that you manage whose secrets wait for an admin's approval, after a move or a new fallback",
  route: 'GET /workspaces/{workspace_id}/secret-approvals',
  who: 'member',
  input: ListWaitingSecrets,
  output: listOf(WaitingSecrets),
});

export class ApproveSecrets extends AgentRef {
  @Optional(list(id(), { max: 100 }), "As you saw them. The approval is refused if the agent has since moved to someone else's machine.")
  machine_owner_ids?: string[];
}

export class ApprovedSecrets {
  @Field(id()) agent_id!: string;
  @Field(list(id()), 'The people whose machines were waiting. Empty if none was.') machine_owner_ids!: string[];
}

export const approveSecrets = call('approveSecrets', {
  summary: "Let an agent's variables and MCP credentials go to the machines that it has now",
  route: 'POST /workspaces/{workspace_id}/agents/{agent_id}/secrets/approve',
  who: 'admin',
  input: ApproveSecrets,
  output: ApprovedSecrets,
  errors: ['agent_not_found', 'revision_stale'],
});
