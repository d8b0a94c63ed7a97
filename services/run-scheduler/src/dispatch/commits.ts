import type { Dispatch, Receipt, RuntimeMetadata, RuntimeMode, ServerName } from '@retinue/contracts';
import { Batcher } from '@retinue/flow';
import type { Store, Transaction } from '@retinue/store';
import { Histogram } from 'prom-client';
import { IS_NEXT_IN_CONVERSATION } from '../tasks/conversations.js';
import { AGENT_LOAD, inAgentOrder, IS_ADMITTED, machineLoad, refreshWaiting } from './scheduled-agents.js';

const dispatchDelay = new Histogram({
  name: 'retinue_dispatch_delay_seconds',
  help: 'Time from a task being created to its dispatch.',
  buckets: [0.005, 0.025, 0.1, 1, 10, 60, 600],
});

/** A target is an agent with waiting tasks, together with the runtime and machine that they would go to. */
export interface DispatchTarget {
  agent_id: string;
  workspace_id: string;
  runtime_id: string;
  runtime_name: string;
  runtime_owner_id: string;
  metadata: RuntimeMetadata;
  /** This is the agent's revision as the scheduler last stored it. */
  revision: number;
  has_fallbacks: boolean;
  has_budget: boolean;
  provider: string;
  profile_id: string | null;
  runtime_mode: RuntimeMode;
  machine_id: string;
  boot_id: string;
  /** Set for the Agent Builder. */
  hidden_owner_id: string | null;
}

export interface Offer {
  dispatch: Dispatch;
  /** Kept until the run starts: a lost dispatch is then sent again exactly as it was. */
  sealed: string;
  token_hash: string;
  warm_token_hash: string | null;
  receipt: Receipt;
  /** Only where it is shorter than usual. */
  grace_ms?: number;
  /** The library servers whose credentials the dispatch holds. */
  delivered: ServerName[];
  /** The prompt is set only for an issue's task, since any other is stored already. */
  prompt?: string;
  bookmark?: number;
}

interface Proposal {
  target: DispatchTarget;
  /** This is the agent's own cap, as read at pick-up. */
  max_concurrent_tasks: number;
  offers: Offer[];
}

interface Placed {
  /** The tasks that both caps had room for. */
  placed: Set<string>;
  waiting: boolean;
}

/** The machine's and the agent's locks let in one replica at a time, so the counts that follow them are exact. */
async function place(transaction: Transaction, { target, max_concurrent_tasks, offers }: Proposal): Promise<Placed> {
  const { workspace_id, machine_id, agent_id, runtime_id, boot_id } = target;
  const rows = offers.map(({ dispatch: { task_id, repository, branch }, ...stored }) => ({
    ...stored,
    id: task_id,
    repository,
    branch,
  }));
  const locking = transaction.query(
    'SELECT FROM machines m, lanes l WHERE m.id = $1 AND l.agent_id = $2 FOR NO KEY UPDATE',
    [machine_id, agent_id],
  );
  const placing = transaction.query<{ id: string; delay: number }>(
    `WITH room AS (
           SELECT least(m.max_concurrent_tasks - ${machineLoad('$1')}, $5 - ${AGENT_LOAD}) AS slots
           FROM machines m, runtimes r, lanes l
           WHERE m.id = $1 AND l.agent_id = $2 AND r.id = $3 AND m.boot_id = $4 AND r.offline_since IS NULL AND ${IS_ADMITTED}
         ), chosen AS (
           SELECT offer.* FROM json_to_recordset($6) AS offer (id uuid, token_hash text, warm_token_hash text,
             receipt jsonb, sealed text, prompt text, bookmark integer, repository jsonb, branch text, grace_ms integer)
           JOIN tasks t USING (id) WHERE t.id = ANY($7) AND t.status = 'queued' AND ${IS_NEXT_IN_CONVERSATION}
           ORDER BY t.priority DESC, t.queue_order LIMIT greatest(0, (SELECT slots FROM room))
         ), served AS (UPDATE lanes SET last_turn_at = clock_timestamp() WHERE agent_id = $2 AND EXISTS (SELECT FROM chosen))
         UPDATE tasks t SET status = 'dispatched', holds_slot = true, machine_id = $1, runtime_id = $3, boot_id = $4,
           token_hash = decode(chosen.token_hash, 'hex'), receipt = chosen.receipt, sealed_dispatch = chosen.sealed,
           prompt = coalesce(chosen.prompt, t.prompt), bookmark = chosen.bookmark, repository = chosen.repository,
           branch_name = chosen.branch, warm_token_hash = chosen.warm_token_hash, grace_ms = chosen.grace_ms, has_fallbacks = $8,
           dispatched_at = clock_timestamp(), lease_expires_at = now() + interval '2 seconds'
         FROM chosen WHERE t.id = chosen.id AND t.id = ANY($7) AND t.status = 'queued'
         RETURNING t.id, extract(epoch FROM t.dispatched_at - t.created_at)::float8 AS delay`,
    [
      machine_id,
      agent_id,
      runtime_id,
      boot_id,
      max_concurrent_tasks,
      JSON.stringify(rows),
      rows.map(({ id }) => id),
      target.has_fallbacks,
    ],
  );
  const [, placed, waiting] = await Promise.all([locking, placing, refreshWaiting(transaction, agent_id)]);
  for (const { id: task_id, delay } of placed) {
    dispatchDelay.observe(delay);
    for (const { server_id, name: server } of rows.find(({ id }) => id === task_id)!.delivered)
      transaction.emit('mcp.delivered', { workspace_id }, { agent_id, server_id, server, runtime_id, task_id });
  }
  return { placed: new Set(placed.map(({ id }) => id)), waiting };
}

export type Commits = Batcher<Proposal, Placed>;

/** Commits the dispatches to one machine. Its agents share a transaction, as they would only wait for each other's. */
export const commitsOn = (store: Store): Commits =>
  new Batcher((proposals) => inAgentOrder(store, proposals, ({ target }) => target.agent_id, place));
