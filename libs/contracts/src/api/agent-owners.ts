import { operationsOf } from '../operation.js';
import { Field, id } from '../schema/index.js';
import { AgentRef } from './agent-shapes.js';

const { call } = operationsOf('access', 'Agents');

export class SetAgentOwner extends AgentRef {
  @Field(id(), 'A member of the workspace.') owner_id!: string;
}

export class AgentOwner {
  @Field(id()) agent_id!: string;
  @Field(id()) owner_id!: string;
}

export const setAgentOwner = call('setAgentOwner', {
  summary: 'Give a new owner to an agent whose owner has left. Only the new owner may then run it',
  route: 'PUT /workspaces/{workspace_id}/agents/{agent_id}/owner',
  who: 'admin',
  input: SetAgentOwner,
  output: AgentOwner,
  errors: ['agent_not_found', 'member_not_found'],
});
