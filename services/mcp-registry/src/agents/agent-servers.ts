import { RetinueError, type AssignedServer, type McpServers, type McpServerSummary } from '@retinue/contracts';
import { transportOf } from '@retinue/formats';
import type { Keyring } from '@retinue/secrets';
import type { Sql } from '@retinue/store';
import { DELIVERY } from '../library/delivery.js';
import { OWN_SERVERS } from '../sealed.js';
import { APPROVAL, waitsForApproval, type Approval } from './approvals.js';

export const notAssigned = (): RetinueError =>
  new RetinueError('mcp_server_not_found', 'That server is not assigned to this agent.');

/** Returns null if the agent has no configuration of its own. */
export async function ownServers(sql: Sql, keyring: Keyring, agentId: string): Promise<McpServers | null> {
  const [row] = await sql.query<{ sealed_servers: string }>(
    'SELECT sealed_servers FROM agent_servers WHERE agent_id = $1',
    [agentId],
  );
  return row ? OWN_SERVERS.open(keyring, agentId, row.sealed_servers) : null;
}

export const summarise = (servers: McpServers | null): McpServerSummary[] =>
  Object.entries(servers ?? {}).map(([name, config]) => ({ name, transport: transportOf(config) }));

/** @param machineOwners Whose machines the agent may run on. */
export async function assignedServers(sql: Sql, agentId: string, machineOwners: string[]): Promise<AssignedServer[]> {
  const rows = await sql.query<AssignedServer & Approval>(
    `SELECT s.id, s.workspace_id, s.name, s.transport, s.created_at, s.updated_at, a.enabled, ${DELIVERY}, ${APPROVAL}
     FROM assignments a JOIN library_servers s ON s.id = a.server_id WHERE a.agent_id = $1 ORDER BY s.name`,
    [agentId],
  );
  return rows.map((row) => ({ ...row, waits_for_approval: waitsForApproval(row, machineOwners) }));
}
