import type { Sql } from '@retinue/store';
import { AssignmentRow } from '../library/assignment.entity.js';
import { LibraryServerRow } from '../library/library-server.entity.js';

interface Sources {
  agent_id: string;
  sealed_own: string | null;
  set_by: Record<string, string> | null;
  has_assignments: boolean;
  has_integrations: boolean;
}

/** Every pick-up asks this. It returns a row for each agent, and for most of them nothing more has to be read. */
export const sourcesOfServers = (sql: Sql, agentIds: string[]): Promise<Sources[]> =>
  sql.query(
    `SELECT agent.id AS agent_id, own.sealed_servers AS sealed_own, own.set_by,
       (SELECT count(*) > 0 FROM assignments WHERE agent_id = agent.id AND enabled) AS has_assignments,
       (SELECT count(*) > 0 FROM integrations WHERE agent_id = agent.id AND enabled) AS has_integrations
     FROM unnest($1::uuid[]) AS agent (id) LEFT JOIN agent_servers own ON own.agent_id = agent.id`,
    [agentIds],
  );

/** Returns the library servers that are switched on for an agent, at each of its pick-ups. */
export const enabledLibraryServers = (
  sql: Sql,
  agentId: string,
): Promise<(LibraryServerRow & Pick<AssignmentRow, 'approved_for'>)[]> =>
  sql.query(
    `SELECT s.*, a.approved_for FROM assignments a JOIN library_servers s ON s.id = a.server_id
     WHERE a.agent_id = $1 AND a.enabled ORDER BY s.name`,
    [agentId],
  );
