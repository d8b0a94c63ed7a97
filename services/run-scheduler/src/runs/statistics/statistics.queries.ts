import {
  MAX_CHARTED_AGENTS,
  TOKEN_KINDS,
  type DailyUsage,
  type HourlyActivity,
  type RunStatistics,
} from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import type { ReadingRights } from '../audience.js';

/**
 * Counts the tasks that a member may read, by day, for each of the busiest agents and for the rest together.
 * The Builder's hidden agents are among the rest, since nobody could be shown their names. A task's tokens are
 * those that budgets counted, and are added up afresh only for a task from before there were budgets.
 */
export async function countRuns(
  sql: Sql,
  { workspace_id, user_id, audiences, own_agent_audiences }: ReadingRights,
  { agent_id, since, utc_offset_minutes }: { agent_id?: string; since: Date; utc_offset_minutes: number },
): Promise<Omit<RunStatistics, 'dates'>> {
  const [counted] = await sql.query<Omit<RunStatistics, 'dates'>>(
    `WITH daily AS (
       SELECT (t.created_at AT TIME ZONE 'UTC' + make_interval(mins => $6))::date AS date, t.agent_id, a.hidden,
         count(*) AS runs, count(*) FILTER (WHERE t.status = 'failed') AS failures,
         sum(coalesce((t.spent ->> 'tokens')::float8, (
           SELECT sum((used ->> kind)::float8) FROM jsonb_array_elements(t.usage) AS used, unnest($8::text[]) AS kind))) AS tokens
       FROM tasks t JOIN scheduled_agents a USING (agent_id)
       WHERE t.workspace_id = $1 AND (t.originator_id = $2 OR t.audience = ANY($3) OR a.owner_id = $2 AND t.audience = ANY($4))
         AND t.created_at >= $5 AND ($7::uuid IS NULL OR t.agent_id = $7)
       GROUP BY 1, 2, 3
     ), busiest AS (
       SELECT agent_id, row_number() OVER (ORDER BY sum(runs) DESC, agent_id) AS rank
       FROM daily WHERE NOT hidden GROUP BY 1 ORDER BY 2 LIMIT ${MAX_CHARTED_AGENTS}
     ), items AS (
       SELECT date, busiest.agent_id, rank, sum(runs) AS runs, sum(failures) AS failures,
         least(coalesce(sum(tokens), 0), ${Number.MAX_SAFE_INTEGER}) AS tokens
       FROM daily LEFT JOIN busiest USING (agent_id) GROUP BY 1, 2, 3
     )
     SELECT array(SELECT agent_id FROM busiest ORDER BY rank) AS agent_ids,
       (SELECT coalesce(json_agg(items ORDER BY date, rank), '[]') FROM items) AS items`,
    [workspace_id, user_id, audiences, own_agent_audiences, since, utc_offset_minutes, agent_id, TOKEN_KINDS],
  );
  return counted!;
}

/** Sums the tokens of a runtime's recent runs by day and model. A sum stops where JavaScript's integers do. */
export const sumUsage = (sql: Sql, runtimeId: string, days: number): Promise<DailyUsage[]> =>
  sql.query(
    `SELECT to_char(dispatched_at AT TIME ZONE 'UTC', 'YYYY-MM-DD') AS date, model,
       least(sum(input_tokens), $3) AS input_tokens, least(sum(output_tokens), $3) AS output_tokens,
       least(sum(cache_read_tokens), $3) AS cache_read_tokens, least(sum(cache_write_tokens), $3) AS cache_write_tokens
     FROM tasks, jsonb_to_recordset(usage)
       AS used (model text, input_tokens float8, output_tokens float8, cache_read_tokens float8, cache_write_tokens float8)
     WHERE runtime_id = $1 AND dispatched_at > now() - make_interval(days => $2) GROUP BY 1, 2 ORDER BY 1 DESC, 2`,
    [runtimeId, days, Number.MAX_SAFE_INTEGER],
  );

/** Counts a runtime's recent runs by the hour of the day, in UTC. */
export const countByHour = (sql: Sql, runtimeId: string, days: number): Promise<HourlyActivity[]> =>
  sql.query(
    `SELECT extract(hour FROM dispatched_at AT TIME ZONE 'UTC')::integer AS hour, count(*)::integer FROM tasks
     WHERE runtime_id = $1 AND dispatched_at > now() - make_interval(days => $2) GROUP BY 1 ORDER BY 1`,
    [runtimeId, days],
  );
