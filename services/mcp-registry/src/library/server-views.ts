import { McpServer, RetinueError } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import { Any } from 'typeorm';
import { needsApproval } from './approvals.js';
import { AssignmentRow } from './assignment.entity.js';
import { deliveryOf } from './delivery.js';
import { LibraryServerRow } from './library-server.entity.js';

export const serverNotFound = (): RetinueError =>
  new RetinueError('mcp_server_not_found', "The workspace's library has no such MCP server.");

export async function viewServers(
  { manager }: Sql,
  servers: LibraryServerRow[],
): Promise<(McpServer & { position: string })[]> {
  const counts = await manager
    .createQueryBuilder(AssignmentRow, 'a')
    .select('a.server_id', 'server_id')
    .addSelect('count(*)', 'count')
    .where({ server_id: Any(servers.map(({ id }) => id)) })
    .groupBy('a.server_id')
    .getRawMany<{ server_id: string; count: string }>();
  const agentCounts = new Map(counts.map(({ server_id, count }) => [server_id, Number(count)]));
  return servers.map((server) => ({
    ...server,
    delivery: deliveryOf(server),
    needs_approval: needsApproval(server),
    agent_count: agentCounts.get(server.id) ?? 0,
  }));
}

export async function viewServer(sql: Sql, workspace_id: string, id: string): Promise<McpServer | undefined> {
  const server = await sql.manager.findOneBy(LibraryServerRow, { workspace_id, id });
  return server ? (await viewServers(sql, [server]))[0] : undefined;
}
