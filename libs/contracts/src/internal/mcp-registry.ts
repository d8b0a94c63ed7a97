import type { BrokerPart, BrokerRequest } from '../broker.js';
import type { McpServers, RunServers, ServerAuthor } from '../mcp.js';
import { declarationsOf } from './declarations.js';
import type { AgentKey, OnAgent, RuntimeKey } from './keys.js';

const { read, command, handlers } = declarationsOf('mcp-registry');

/** As part of a creation it leaves no audit record of its own. */
export const replaceAgentServers = command<OnAgent & { servers: McpServers | null; is_creation?: boolean }>(
  'replaceAgentServers',
  { once: true },
);
/** By agent id, for those that have any: the names of its own servers, and its assignments. */
export const serverNamesOf = read<
  { agent_ids: string[] },
  Record<string, { own: string[]; assigned: { name: string; enabled: boolean }[] }>
>('serverNamesOf');
/** By agent id, for those that have servers of their own. */
export const ownServerAuthors = read<{ agent_ids: string[] }, Record<string, ServerAuthor[]>>('ownServerAuthors');
export const dropAgentServers = command<{ agent_ids: string[] }>('dropAgentServers');
export const agentsWithServers = read<{ agent_ids: string[] }, string[]>('agentsWithServers');
/** Whoever sends them to the runtime's machine records each delivery. */
export const serversForRun = read<AgentKey & RuntimeKey, RunServers>('runServers');
/** For a check with no run: `servers` leaves out the brokered ones, and the deliveries are already recorded. */
export const serversForCheck = command<OnAgent & { runtime_id: string; takes_mcp_servers: boolean }, RunServers>(
  'serversForCheck',
  { once: true },
);
/** Asks one of an agent's brokered servers for its tools, from the server and with no run. It takes at most 8 s. */
export const listBrokeredTools = read<
  { agent_id: string; server_id: string },
  { tools: string[] } | { problem: string }
>('listBrokeredTools');
/** Answers with the reply's first part. `exchangeSubject` gives the rest. */
export const openExchange = command<BrokerRequest, BrokerPart>('openExchange', { once: true });
/** Answers with Retinue's client ID metadata document. */
export const describeOAuthClient = read<object, object>('describeOAuthClient');

export const mcpRegistryHandlers = handlers({
  lapseIntegrations: ['member.removed', 'member.handed_over'],
  forgetWorkspace: ['workspace.deleted'],
});
