/** Each search here keeps to a partial index of unfinished tasks, and goes by Postgres's clock. */
import type { Sql } from '@retinue/store';
import { LEASE_MS } from '../../runs/ledger.queries.js';
import type { Timed } from './deadlines.js';

/** A large dispatch may only be slow, so it gets a millisecond more for each of these: a second for 100 KB. */
const BYTES_PER_MS = 100;
/** When its gateway is replaced, a daemon is offline for a moment. */
const RECONNECT_MS = 1_000;
const EXPIRIES_PER_AGENT = 200;

export interface TimedTask extends Timed {
  id: string;
  agent_id: string;
  machine_id: string;
}

/** Finds the dispatches and cancels that an online machine has not confirmed. */
export const findLeases = (sql: Sql): Promise<TimedTask[]> =>
  sql.query(
    `SELECT t.id, agent_id, machine_id, extract(epoch FROM lease_expires_at - now())::float8 * 1000 AS due_in_ms
     FROM tasks t JOIN machines m ON m.id = t.machine_id WHERE t.holds_slot AND t.lease_expires_at IS NOT NULL AND m.online`,
  );

export interface RenewedLease {
  id: string;
  machine_id: string;
  /** A task with no sealed dispatch waits for its cancel to be confirmed. */
  sealed_dispatch: string | null;
}

/** Renews the leases on these machines that have expired, or with `all` every one. It waits for no lock. */
export const renewLeases = (sql: Sql, machineIds: string[], all: boolean): Promise<RenewedLease[]> =>
  sql.query(
    `UPDATE tasks
     SET lease_expires_at = now() + (${LEASE_MS} + coalesce(octet_length(sealed_dispatch), 0) / ${BYTES_PER_MS}) * interval '1 ms'
     WHERE id = ANY(ARRAY(
       SELECT t.id FROM tasks t WHERE machine_id = ANY($1) AND holds_slot AND t.lease_expires_at IS NOT NULL
         AND ($2 OR lease_expires_at <= now()) FOR NO KEY UPDATE SKIP LOCKED))
     RETURNING id, machine_id, sealed_dispatch`,
    [machineIds, all],
  );

/** Finds the dispatches of agents with fallbacks that no daemon has claimed. One to an offline runtime is due sooner. */
export const findUnclaimed = (sql: Sql, timeoutMs: number): Promise<TimedTask[]> =>
  sql.query(
    `SELECT t.id, agent_id, t.machine_id, least(
       extract(epoch FROM dispatched_at - now()) * 1000 + $1 + octet_length(sealed_dispatch) / ${BYTES_PER_MS},
       extract(epoch FROM r.offline_since - now()) * 1000 + ${RECONNECT_MS})::float8 AS due_in_ms
     FROM tasks t LEFT JOIN runtimes r ON r.id = t.runtime_id
     WHERE holds_slot AND status = 'dispatched' AND records_stored = 0 AND receipt ? 'passed_over'`,
    [timeoutMs],
  );

/** Finds the runs on offline machines, each with what is left of its grace period. */
export const findOutOfReach = (sql: Sql, usualGraceMs: number): Promise<TimedTask[]> =>
  sql.query(
    `SELECT t.id, agent_id, machine_id,
       extract(epoch FROM m.last_seen_at - now())::float8 * 1000 + coalesce(t.grace_ms, $1::float8) AS due_in_ms
     FROM tasks t JOIN machines m ON m.id = t.machine_id WHERE t.holds_slot AND NOT m.online`,
    [usualGraceMs],
  );

export const findDeferred = (sql: Sql): Promise<Omit<TimedTask, 'machine_id'>[]> =>
  sql.query(
    `SELECT id, agent_id, extract(epoch FROM not_before - now())::float8 * 1000 AS due_in_ms FROM tasks WHERE status = 'deferred'`,
  );

/** Finds queued tasks that are older than the expiry, of agents whose own runtime has been offline for as long. */
export const findLongQueued = (sql: Sql, expiryMs: number): Promise<{ id: string; agent_id: string }[]> =>
  sql.query(
    `SELECT stale.id, a.agent_id FROM scheduled_agents a JOIN runtimes r ON r.id = a.runtime_id, LATERAL (
       SELECT id FROM tasks WHERE agent_id = a.agent_id AND status = 'queued' AND created_at < now() - $1 * interval '1 ms'
       LIMIT ${EXPIRIES_PER_AGENT}) stale
     WHERE a.waiting AND r.offline_since < now() - $1 * interval '1 ms'`,
    [expiryMs],
  );
