import type { Sql } from '@retinue/store';

/** Getting or listing agents asks which of them have servers of their own. */
export const agentsWithOwnServers = (sql: Sql, agentIds: string[]): Promise<{ agent_id: string }[]> =>
  sql.query('SELECT agent_id FROM agent_servers WHERE agent_id = ANY($1)', [agentIds]);
