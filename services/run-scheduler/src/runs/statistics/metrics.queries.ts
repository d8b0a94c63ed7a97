/** These run at every scrape, so none of them reads the history of tasks. */
import type { Sql } from '@retinue/store';

export interface Count {
  status: string;
  count: number;
}

/** Measures the queued tasks, by whether any runtime of their agent is online. */
export const measureQueues = (sql: Sql): Promise<{ runtime: string; depth: number; oldest: number | null }[]> =>
  sql.query(
    `SELECT CASE WHEN EXISTS (SELECT FROM runtimes WHERE id = ANY(a.runtime_id || a.fallback_ids) AND offline_since IS NULL)
         THEN 'online' ELSE 'offline' END AS runtime,
       sum(queue.depth)::integer AS depth, extract(epoch FROM now() - min(queue.since))::float8 AS oldest
     FROM scheduled_agents a, LATERAL (
       SELECT count(*) AS depth, min(created_at) AS since FROM tasks WHERE agent_id = a.agent_id AND status = 'queued'
     ) queue WHERE a.waiting GROUP BY 1`,
  );

export const countTasksInFlight = (sql: Sql): Promise<Count[]> =>
  sql.query('SELECT status, count(*)::integer FROM tasks WHERE holds_slot GROUP BY 1');

export const countMachines = (sql: Sql): Promise<Count[]> =>
  sql.query(
    `SELECT CASE WHEN online THEN 'online' ELSE 'offline' END AS status, count(*)::integer FROM machines GROUP BY 1`,
  );
