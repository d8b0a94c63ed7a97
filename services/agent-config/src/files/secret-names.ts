/** Files know variables and MCP servers only by name. */
import type { Bus } from '@retinue/bus';
import { serverNamesOf } from '@retinue/contracts';
import type { Keyring } from '@retinue/secrets';
import type { Sql } from '@retinue/store';
import { Any } from 'typeorm';
import type { AgentRow } from '../agents/agent.entity.js';
import { openVariables } from '../agents/variables.js';
import { AwaitedSecretsRow, type SecretNames } from './awaited-secrets.entity.js';

export const NO_SECRETS: SecretNames = { variables: [], own_mcp_servers: [], mcp_servers: [] };

export const isNone = ({ variables, own_mcp_servers, mcp_servers }: SecretNames): boolean =>
  variables.length + own_mcp_servers.length + mcp_servers.length === 0;

export const without = (names: SecretNames, others: SecretNames): SecretNames => ({
  variables: names.variables.filter((name) => !others.variables.includes(name)),
  own_mcp_servers: names.own_mcp_servers.filter((name) => !others.own_mcp_servers.includes(name)),
  mcp_servers: names.mcp_servers.filter(({ name }) => !others.mcp_servers.some((other) => other.name === name)),
});

/** The result is sorted. Where both have a server, the first's switch counts. */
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

/** Returns, by agent id, what its file named and it lacks. The names are kept so that an export does not lose them. */
export async function awaitedSecrets(sql: Sql, agentIds: string[]): Promise<Map<string, SecretNames>> {
  const rows = await sql.manager.findBy(AwaitedSecretsRow, { agent_id: Any(agentIds) });
  return new Map(rows.map(({ agent_id, names }) => [agent_id, names]));
}

export async function awaitSecrets(sql: Sql, agentId: string, names: SecretNames): Promise<void> {
  await (isNone(names)
    ? sql.manager.delete(AwaitedSecretsRow, { agent_id: agentId })
    : sql.manager.upsert(AwaitedSecretsRow, { agent_id: agentId, names }, ['agent_id']));
}
