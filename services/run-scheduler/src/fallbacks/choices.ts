/**
 * The record of an agent with fallbacks has all its runtimes in `runtime_ids`, and in `runtime_id` the one that now gets
 * its work, so that the dispatcher need know nothing of fallbacks. In these fragments `l` is a scheduled agent and `r` a runtime.
 */
import type { Obstacle } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import { IS_ADMITTED, LACKS_SANDBOX } from '../dispatch/scheduled-agents.js';
import type { Choice } from './routes.js';

/** A runtime's cooldown is the agent's own, since it may have its own key and model. A machine that is heard from is offline no more. */
const OBSTACLE = `CASE WHEN r.offline_since IS NOT NULL THEN 'offline' WHEN NOT ${IS_ADMITTED} THEN 'private'
  WHEN ${LACKS_SANDBOX} THEN 'sandbox_missing' ELSE (
  SELECT s.obstacle FROM setbacks s WHERE s.agent_id = l.agent_id AND s.runtime_id = r.id AND s.until > now()
    AND (s.obstacle <> 'offline' OR s.since > (SELECT last_seen_at FROM machines WHERE id = r.machine_id))) END`;

const LISTED = 'unnest(l.runtime_ids) WITH ORDINALITY AS listed (id, rank) JOIN runtimes r USING (id)';

/** The first with no obstacle. Failing that, the first that can be tried at all, as it would be with no fallbacks. */
const BEST = `coalesce((
  SELECT r.id FROM ${LISTED} WHERE r.offline_since IS NULL AND ${IS_ADMITTED} AND NOT ${LACKS_SANDBOX}
  ORDER BY ${OBSTACLE} IS NOT NULL, rank LIMIT 1), l.runtime_ids[1])`;

const hasFreeRuntime = (condition: string): string => `EXISTS (
  SELECT FROM lanes l, ${LISTED} WHERE l.agent_id = t.agent_id AND ${condition} AND ${OBSTACLE} IS NULL)`;

/** SQL: whether the agent of the task `t` has a runtime with no obstacle besides that task's. */
export const HAS_SPARE = hasFreeRuntime('r.id <> t.runtime_id');
export const HAS_SPARE_ELSEWHERE = hasFreeRuntime('r.machine_id <> t.machine_id');

export const readChoices = (sql: Sql, agentId: string): Promise<Choice[]> =>
  sql.query<Choice>(
    `SELECT r.id AS runtime_id, r.machine_id, coalesce(r.custom_name, r.name) AS runtime_name, ${OBSTACLE} AS reason
     FROM lanes l, ${LISTED} WHERE l.agent_id = $1 ORDER BY rank`,
    [agentId],
  );

/** Points the agents at their best runtimes, and returns the machines that get work by that. */
async function rerouteWhere(sql: Sql, condition: string, parameters: unknown[]): Promise<string[]> {
  const moved = await sql.query<{ machine_id: string | null }>(
    `UPDATE lanes l SET runtime_id = ${BEST} WHERE ${condition} AND l.runtime_ids IS NOT NULL AND l.runtime_id <> ${BEST}
     RETURNING (SELECT machine_id FROM runtimes WHERE id = l.runtime_id)`,
    parameters,
  );
  return moved.flatMap(({ machine_id }) => machine_id ?? []);
}

/** Returns the machine that it has moved to, if it has. */
export const reroute = async (sql: Sql, agentId: string): Promise<string | undefined> =>
  (await rerouteWhere(sql, 'l.agent_id = $1', [agentId]))[0];

/** An agent with no work is left until it gets some. One that is locked is left for the next call. */
export const rerouteBusyAgents = (sql: Sql): Promise<string[]> =>
  rerouteWhere(
    sql,
    `l.agent_id = ANY(ARRAY(
       SELECT agent_id FROM lanes l WHERE l.runtime_ids IS NOT NULL AND l.runtime_id <> ${BEST} AND agent_id = ANY(ARRAY(
         SELECT agent_id FROM lanes WHERE waiting AND runtime_ids IS NOT NULL
         UNION SELECT agent_id FROM tasks WHERE status = 'deferred'))
       FOR NO KEY UPDATE SKIP LOCKED))`,
    [],
  );

/** Keeps the task's agent off that task's runtime for a while. */
export async function startRuntimeCooldown(sql: Sql, taskId: string, obstacle: Obstacle, forMs: number): Promise<void> {
  await sql.query(
    `INSERT INTO setbacks (agent_id, runtime_id, obstacle, since, until)
     SELECT t.agent_id, r.id, $2, now(), now() + $3 * interval '1 ms' FROM tasks t JOIN runtimes r ON r.id = t.runtime_id WHERE t.id = $1
     ON CONFLICT (agent_id, runtime_id) DO UPDATE SET obstacle = $2, since = now(), until = excluded.until`,
    [taskId, obstacle, forMs],
  );
}
