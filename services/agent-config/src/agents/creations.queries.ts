import type { Sql } from '@retinue/store';

/** Begins a creation, or begins it again for a repeated call. Returns false if it has been abandoned. */
export async function beginCreation(sql: Sql, agentId: string): Promise<boolean> {
  const begun = await sql.query(
    `INSERT INTO creations (agent_id) VALUES ($1)
     ON CONFLICT (agent_id) DO UPDATE SET started_at = now() WHERE NOT creations.abandoned RETURNING 1`,
    [agentId],
  );
  return begun.length > 0;
}

/** Gives up the creations that have taken too long. Returns all that are abandoned, and whether each agent exists anyway. */
export const abandonOldCreations = (sql: Sql): Promise<{ agent_id: string; committed: boolean }[]> =>
  sql.query(
    `UPDATE creations SET abandoned = true WHERE abandoned OR started_at < now() - interval '5 minutes'
     RETURNING agent_id, EXISTS (SELECT FROM agents WHERE id = agent_id) AS committed`,
  );
