import type { AssignedServer, McpServers, McpServerSummary } from '@retinue/contracts';
import { transportOf } from '@retinue/formats';
import type { Keyring } from '@retinue/secrets';
import type { Sql } from '@retinue/store';
import { OWN_SERVERS } from '../sealed.js';

/** Null if the agent has no configuration of its own. */
export async function ownServers(sql: Sql, keyring: Keyring, agentId: string): Promise<McpServers | null> {
  const [row] = await sql.query<{ sealed_servers: string }>(
    'SELECT sealed_servers FROM agent_servers WHERE agent_id = $1',
    [agentId],
  );
  return row ? OWN_SERVERS.open(keyring, agentId, row.sealed_servers) : null;
}

export const summarise = (servers: McpServers | null): McpServerSummary[] =>
  Object.entries(servers ?? {}).map(([name, config]) => ({ name, transport: transportOf(config) }));

export const assignedServers = (sql: Sql, agentId: string): Promise<AssignedServer[]> =>
  sql.query(
    `SELECT s.id, s.workspace_id, s.name, s.transport, s.created_at, s.updated_at, a.enabled
     FROM assignments a JOIN library_servers s ON s.id = a.server_id WHERE a.agent_id = $1 ORDER BY s.name`,
    [agentId],
  );
