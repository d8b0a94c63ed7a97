/** Variables and MCP servers, as files know them: by name. */
import type { Bus } from '@retinue/bus';
import { serverNamesOf } from '@retinue/contracts';
import type { Keyring } from '@retinue/secrets';
import type { Sql } from '@retinue/store';
import type { AgentRow } from '../agents/agents.entity.js';
import { openVariables } from '../variables/variables.js';

export interface Switched {
  name: string;
  enabled: boolean;
}

export interface SecretNames {
  variables: string[];
  own_mcp_servers: string[];
  /** These servers come from the workspace's library. */
  mcp_servers: Switched[];
}

export const NO_SECRETS: SecretNames = { variables: [], own_mcp_servers: [], mcp_servers: [] };

export const isNone = ({ variables, own_mcp_servers, mcp_servers }: SecretNames): boolean =>
  variables.length + own_mcp_servers.length + mcp_servers.length === 0;

export const without = (names: SecretNames, others: SecretNames): SecretNames => ({
  variables: names.variables.filter((name) => !others.variables.includes(name)),
  own_mcp_servers: names.own_mcp_servers.filter((name) => !others.own_mcp_servers.includes(name)),
  mcp_servers: names.mcp_servers.filter(({ name }) => !others.mcp_servers.some((other) => other.name === name)),
});

/** Sorted. Where both have a server, the first's switch counts. */
export function together(first: SecretNames, second: SecretNames): SecretNames {
  const more = without(second, first);
  return {
    variables: [...first.variables, ...more.variables].toSorted(),
    own_mcp_servers: [...first.own_mcp_servers, ...more.own_mcp_servers].toSorted(),
    mcp_servers: [...first.mcp_servers, ...more.mcp_servers].toSorted((a, b) => (a.name < b.name ? -1 : 1)),
  };
}

/** Returns the names of each agent's secrets, in the agents' order. */
export async function storedSecrets(bus: Bus, keyring: Keyring, agents: AgentRow[]): Promise<SecretNames[]> {
  const servers = await bus.ask(serverNamesOf, { agent_ids: agents.map(({ id }) => id) });
  return agents.map((agent) => ({
    variables: Object.keys(openVariables(keyring, agent)),
    own_mcp_servers: servers[agent.id]?.own ?? [],
    mcp_servers: servers[agent.id]?.assigned ?? [],
  }));
}

/** By agent id: what its file named and it lacks. Kept so that an export does not lose those names. */
export async function awaitedSecrets(sql: Sql, agentIds: string[]): Promise<Map<string, SecretNames>> {
  const rows = await sql.query<{ agent_id: string; names: SecretNames }>(
    'SELECT * FROM awaited_secrets WHERE agent_id = ANY($1)',
    [agentIds],
  );
  return new Map(rows.map(({ agent_id, names }) => [agent_id, names]));
}

export async function awaitSecrets(sql: Sql, agentId: string, names: SecretNames): Promise<void> {
  await (isNone(names)
    ? sql.query('DELETE FROM awaited_secrets WHERE agent_id = $1', [agentId])
    : sql.query('INSERT INTO awaited_secrets VALUES ($1, $2) ON CONFLICT (agent_id) DO UPDATE SET names = $2', [
        agentId,
        names,
      ]));
}
