import type { Sql } from '@retinue/store';

export interface AgentServer {
  agent_id: string;
  id: string;
}

export interface BrokeredRow extends AgentServer {
  source: 'workspace' | 'integration';
  name: string;
  transport: string;
  sealed: string;
  /** This is the version of an integration's credentials. */
  version: number;
  is_connected: boolean;
}

/** Every brokered call asks this. It returns each of these servers that any of these agents may reach through the broker. */
export const brokeredServers = (sql: Sql, asked: AgentServer[]): Promise<BrokeredRow[]> =>
  sql.query(
    `SELECT a.agent_id, s.id, 'workspace' AS source, name, transport, sealed_config AS sealed, 0 AS version, true AS is_connected
     FROM assignments a JOIN library_servers s ON s.id = a.server_id
     WHERE a.agent_id = ANY($1) AND a.server_id = ANY($2) AND a.enabled AND s.machine_reason IS NULL
     UNION ALL
     SELECT agent_id, id, 'integration', name, transport, sealed_connection, version, status = 'connected'
     FROM integrations WHERE agent_id = ANY($1) AND id = ANY($2) AND enabled`,
    [asked.map(({ agent_id }) => agent_id), asked.map(({ id }) => id)],
  );
