import { InWorkspace, listOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { bool, Field, id, list, message, Nullable, oneOf, Optional, text, time } from '../schema/index.js';
import { AgentRef } from './agent-shapes.js';
import { McpServerSummary, serverName } from './mcp.js';

const { call } = operationsOf('mcp-registry', 'Integrations');

const METHODS = ['oauth', 'token'] as const;
export type ConnectionMethod = (typeof METHODS)[number];
const STATUSES = ['pending', 'connected', 'lapsed'] as const;

const headerValue = (max: number) =>
  text({ min: 1, max, trim: true, pattern: { regex: /^[ -~]+$/, means: 'printable ASCII on one line' } });

export class CatalogueService {
  @Field(text()) id!: string;
  @Field(text()) label!: string;
  @Field(text()) url!: string;
  @Field(list(oneOf(METHODS)), 'How it can be connected, the usual way first.') methods!: ConnectionMethod[];
  @Optional(text(), 'What to know before connecting it.') note?: string;
}

export const listIntegrationCatalogue = call('listIntegrationCatalogue', {
  summary: 'List the services that can be connected by name',
  route: 'GET /workspaces/{workspace_id}/integration-catalogue',
  who: 'member',
  input: InWorkspace,
  output: listOf(CatalogueService),
});

/** Its URL and credentials are write-only. */
export class Integration extends McpServerSummary {
  @Field(id()) id!: string;
  @Field(id()) agent_id!: string;
  @Nullable(text(), "The catalogue's id for it, or null if it was connected by URL.") service!: string | null;
  @Field(text()) host!: string;
  @Field(oneOf(METHODS)) method!: ConnectionMethod;
  @Field(oneOf(STATUSES), '`pending` until its sign-in is finished. A `lapsed` one must be reconnected.')
  status!: (typeof STATUSES)[number];
  @Field(bool()) enabled!: boolean;
  @Field(id(), 'Whose account the agent acts through.') connected_by!: string;
  @Field(time()) created_at!: string;
  @Field(time()) updated_at!: string;
}

export class AgentIntegrations {
  @Field(list(message(Integration))) items!: Integration[];
  @Field(bool(), "Whether the agent's tool takes MCP servers from Retinue.") supported!: boolean;
  @Field(bool(), 'Whether you own the agent.') may_connect!: boolean;
}

export const listIntegrations = call('listIntegrations', {
  summary: "List an agent's integrations",
  route: 'GET /workspaces/{workspace_id}/agents/{agent_id}/integrations',
  who: 'member',
  input: AgentRef,
  output: AgentIntegrations,
  errors: ['agent_not_found'],
});

class Credentials extends AgentRef {
  @Optional(headerValue(8_192), 'Connects by this token. Without one, OAuth is used.') token?: string;
  @Optional(
    text({ pattern: { regex: /^[\w-]{1,64}$/, means: 'the name of an HTTP header' } }),
    'The header that carries the token as it is. By default it goes as `Authorization: Bearer <token>`.',
  )
  header?: string;
  @Optional(headerValue(1_024), 'Your own OAuth app, for a service that registers no clients by itself.') client_id?: string;
  @Optional(headerValue(1_024)) client_secret?: string;
  @Optional(headerValue(2_048), 'OAuth scopes, with spaces between. By default, the fewest for everyday work.') scope?: string;
}

export class ConnectIntegration extends Credentials {
  @Optional(text({ min: 1, max: 64, trim: true }), "An id from the catalogue. Give this or `url`.") service?: string;
  @Optional(text({ min: 1, max: 2_048, trim: true }), "A remote MCP server's URL.") url?: string;
  @Optional(serverName, "What the tool calls the server. By default the service's id, or one made from the host.") name?: string;
  @Optional(oneOf(['http', 'sse']), '`sse` by default if the URL ends in `/sse`.') transport?: 'http' | 'sse';
}

export class Connecting {
  @Field(message(Integration)) integration!: Integration;
  @Optional(text(), 'For OAuth: open this in a browser within 15 minutes.') authorization_url?: string;
  @Optional(text(), 'Why the token could not be tried. It is saved all the same.') warning?: string;
}

export const connectIntegration = call('connectIntegration', {
  summary: 'Connect a service to an agent you own. Whoever may run the agent then acts through your account there',
  route: 'POST /workspaces/{workspace_id}/agents/{agent_id}/integrations',
  who: 'member',
  creates: true,
  input: ConnectIntegration,
  output: Connecting,
  errors: ['agent_not_found', 'integration_name_taken', 'connection_failed'],
});

export class ReconnectIntegration extends Credentials {
  @Field(id()) integration_id!: string;
}

export const reconnectIntegration = call('reconnectIntegration', {
  summary: 'Give an integration a new token, or sign in again. The old credentials serve until then',
  route: 'POST /workspaces/{workspace_id}/agents/{agent_id}/integrations/{integration_id}/reconnect',
  who: 'member',
  input: ReconnectIntegration,
  output: Connecting,
  errors: ['agent_not_found', 'integration_not_found', 'connection_failed'],
});

export class FinishConnection extends InWorkspace {
  @Field(text({ min: 1, max: 16_384, trim: true }), 'The address, with its query, to which the service sent the browser.')
  returned_url!: string;
}

export const finishConnection = call('finishConnection', {
  summary: 'Finish an OAuth sign-in that you began. Each can be finished once',
  route: 'POST /workspaces/{workspace_id}/integration-sign-ins',
  who: 'member',
  input: FinishConnection,
  output: Integration,
  errors: ['integration_not_found', 'connection_failed'],
});

export class IntegrationRef extends AgentRef {
  @Field(id()) integration_id!: string;
}

export class SwitchIntegration extends IntegrationRef {
  @Field(bool()) enabled!: boolean;
}

export const switchIntegration = call('switchIntegration', {
  summary: 'Switch an integration off, as a manager of its agent, or on, as the owner',
  route: 'PATCH /workspaces/{workspace_id}/agents/{agent_id}/integrations/{integration_id}',
  who: 'member',
  input: SwitchIntegration,
  output: Integration,
  errors: ['agent_not_found', 'integration_not_found'],
});

export const removeIntegration = call('removeIntegration', {
  summary: 'Remove an integration, and erase its credentials',
  route: 'DELETE /workspaces/{workspace_id}/agents/{agent_id}/integrations/{integration_id}',
  who: 'member',
  input: IntegrationRef,
  output: Integration,
  errors: ['agent_not_found', 'integration_not_found'],
});
