import { RetinueError, type AssignedServer, type McpServers, type McpServerSummary } from '@retinue/contracts';
import { transportOf } from '@retinue/formats';
import type { Keyring } from '@retinue/secrets';
import type { Sql } from '@retinue/store';
import type { FindOptionsWhere } from 'typeorm';
import { waitsForApproval } from '../library/approvals.js';
import { AssignmentRow } from '../library/assignment.entity.js';
import { deliveryOf } from '../library/delivery.js';
import { OWN_SERVERS, OwnServersRow } from './own-servers.entity.js';
import type { AuthoredServers } from './server-authors.js';

export const notAssigned = (): RetinueError =>
  new RetinueError('mcp_server_not_found', 'That server is not assigned to this agent.');

/** Returns null if the agent has no configuration of its own. */
export async function ownServers(sql: Sql, keyring: Keyring, agentId: string): Promise<McpServers | null> {
  const row = await sql.manager.findOneBy(OwnServersRow, { agent_id: agentId });
  return row ? OWN_SERVERS.open(keyring, agentId, row.sealed_servers) : null;
}

export const openAuthored = (keyring: Keyring, row: Omit<OwnServersRow, 'workspace_id'> | null): AuthoredServers =>
  row
    ? { servers: OWN_SERVERS.open(keyring, row.agent_id, row.sealed_servers), set_by: row.set_by }
    : { servers: {}, set_by: {} };

export const authoredServers = async ({ manager }: Sql, keyring: Keyring, agent_id: string): Promise<AuthoredServers> =>
  openAuthored(keyring, await manager.findOneBy(OwnServersRow, { agent_id }));

export const summarise = (servers: McpServers | null): McpServerSummary[] =>
  Object.entries(servers ?? {}).map(([name, config]) => ({ name, transport: transportOf(config) }));

type Assignment = Required<AssignmentRow>;

/** Returns assignments with their servers, in the order of the servers' names. */
export const findAssignments = async (
  { manager }: Sql,
  where: FindOptionsWhere<AssignmentRow>,
): Promise<Assignment[]> =>
  (await manager.find(AssignmentRow, {
    where,
    relations: { server: true },
    order: { server: { name: 'ASC' }, agent_id: 'ASC' },
  })) as Assignment[];

/** @param machineOwners The agent may run on these people's machines. */
export async function assignedServers(sql: Sql, agent_id: string, machineOwners: string[]): Promise<AssignedServer[]> {
  return (await findAssignments(sql, { agent_id })).map(({ server, ...assignment }) => ({
    ...server,
    delivery: deliveryOf(server),
    enabled: assignment.enabled,
    waits_for_approval: waitsForApproval(server, assignment, machineOwners),
  }));
}
