/**
 * A scheduled agent is the scheduler's record of an agent, in the table `lanes`.
 * In these fragments `l` is that record and `r` its runtime.
 */
import type { AgentPlacement } from '@retinue/contracts';
import type { Sql, Store, Transaction } from '@retinue/store';

export const AGENT_LOAD = '(SELECT count(*) FROM tasks held WHERE held.agent_id = l.agent_id AND held.holds_slot)';

export const machineLoad = (machineId: string): string =>
  `(SELECT count(*) FROM tasks held WHERE held.machine_id = ${machineId} AND held.holds_slot)`;

/** A private runtime works only for its owner's agents. */
export const IS_ADMITTED = `(r.visibility = 'public' OR r.owner_id = l.owner_id)`;

/** The agent's runs would have to be restricted on this runtime, whose sandbox cannot do that. `sandboxFor` has the last word. */
export const LACKS_SANDBOX = `(NOT r.metadata @> '{"sandbox": {"guarantees": ["network"]}}' AND (
  l.network = 'restricted' OR r.metadata @> '{"sandbox": {"network": "restricted"}}'
  OR EXISTS (SELECT FROM restricted_workspaces WHERE workspace_id = l.workspace_id)))`;

export const AGENT_MACHINE = '(SELECT machine_id FROM runtimes WHERE id = l.runtime_id)';

/** All of an agent's runtimes in order, or null if it has no fallbacks. */
export const runtimeIdsOf = ({ runtime_id, fallback_runtimes = [] }: AgentPlacement): string[] | null =>
  runtime_id && fallback_runtimes.length > 0
    ? [runtime_id, ...fallback_runtimes.map((fallback) => fallback.runtime_id)]
    : null;

const placementParameters = (placement: AgentPlacement): unknown[] => [
  placement.agent_id,
  placement.runtime_id,
  placement.max_concurrent_tasks,
  placement.revision,
  runtimeIdsOf(placement),
  Object.keys(placement.budget ?? {}).length > 0 ? placement.budget : null,
  placement.network ?? 'internet',
];

/** Placements can arrive out of order, so only a later revision replaces what is known. */
const KEEP_NEWEST = `
  runtime_id = CASE WHEN $4 > l.revision THEN $2 ELSE l.runtime_id END,
  max_concurrent_tasks = CASE WHEN $4 > l.revision THEN $3 ELSE l.max_concurrent_tasks END,
  runtime_ids = CASE WHEN $4 > l.revision THEN $5 ELSE l.runtime_ids END,
  budget = CASE WHEN $4 > l.revision THEN $6 ELSE l.budget END,
  network = CASE WHEN $4 > l.revision THEN $7 ELSE l.network END,
  revision = greatest($4, l.revision)`;

export interface AgentOwner {
  owner_id: string;
  hidden?: boolean;
}

/** Locks the agent for a task that is about to be queued. Returns the machine that will run it. */
export async function markWaiting(
  sql: Sql,
  placement: AgentPlacement,
  { owner_id, hidden = false }: AgentOwner,
): Promise<string | null> {
  const [agent] = await sql.query<{ machine_id: string | null }>(
    `INSERT INTO lanes AS l (agent_id, runtime_id, max_concurrent_tasks, revision, runtime_ids, budget, network, workspace_id, owner_id, hidden, waiting)
     VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, true)
     ON CONFLICT (agent_id) DO UPDATE SET waiting = true, ${KEEP_NEWEST} RETURNING ${AGENT_MACHINE} AS machine_id`,
    [...placementParameters(placement), placement.workspace_id, owner_id, hidden],
  );
  return agent!.machine_id;
}

/** Returns the machine that now gets the agent's work, if it has ever had any. */
export async function updatePlacement(sql: Sql, placement: AgentPlacement): Promise<string | null> {
  const [agent] = await sql.query<{ machine_id: string | null }>(
    `UPDATE lanes l SET ${KEEP_NEWEST} WHERE agent_id = $1 RETURNING ${AGENT_MACHINE} AS machine_id`,
    placementParameters(placement),
  );
  return agent?.machine_id ?? null;
}

/** Needs the agent's lock from an earlier statement, or it could overlook a task that is being committed. */
export async function refreshWaiting(transaction: Sql, agentId: string): Promise<boolean> {
  const [agent] = await transaction.query<{ waiting: boolean }>(
    `UPDATE lanes SET waiting = EXISTS (SELECT FROM tasks WHERE agent_id = $1 AND status = 'queued')
     WHERE agent_id = $1 RETURNING waiting`,
    [agentId],
  );
  return agent!.waiting;
}

/**
 * Does the work for every item in one pipelined transaction, and gives the results in the items' order. Whoever locks
 * several agents takes them in the order of their ids, so that none can deadlock.
 * @param work Must send all its statements before it first waits.
 */
export function inAgentOrder<Item, Result>(
  store: Store,
  items: Item[],
  agentIdOf: (item: Item) => string,
  work: (transaction: Transaction, item: Item) => Promise<Result>,
): Promise<Result[]> {
  const ordered = items.toSorted((a, b) => compareIds(agentIdOf(a), agentIdOf(b)));
  return store.transaction((transaction) => {
    const results = new Map(ordered.map((item) => [item, work(transaction, item)]));
    return Promise.all(items.map((item) => results.get(item)!));
  });
}

/** As Postgres orders them. */
export const compareIds = (a: string, b: string): number => Number(a > b) - Number(a < b);
