import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { agentNotFound, RetinueError } from '@retinue/contracts';
import { until } from '@retinue/flow';
import { InTheFuture, Store, type Transaction } from '@retinue/store';
import { AgentRow } from './agent.entity.js';
import { lockAgent } from './agents.queries.js';

/** A lease outlasts the deadline of one command to another service, and is renewed before each. */
const LEASE_SECONDS = 12;
/** A change waits long enough for the lease of a replica that has died to run out. */
const WAIT_MS = 15_000;

const leaseEnd = (): string => `now() + interval '${LEASE_SECONDS} seconds'`;

const busy = (): RetinueError =>
  new RetinueError('unavailable', 'Another change of this agent is under way. Try again shortly.');

type Key = Pick<AgentRow, 'id' | 'workspace_id'>;

export interface Lease {
  id: string;
  /** Throws if the lease has run out, since another change may then have been made. */
  renew(): Promise<void>;
}

/**
 * Changes of one agent take turns. Most need only its row's lock. One that also writes to other services takes a lease,
 * because a lock would hold a database connection for as long as those services cared to take.
 */
@Injectable()
export class AgentLocks {
  constructor(private readonly store: Store) {}

  /** Runs `work` with the agent's row locked, once nobody else has a lease on it. */
  async withLock<Result>(
    { id, workspace_id }: Key,
    work: (agent: AgentRow, transaction: Transaction) => Promise<Result>,
    lease?: Lease,
  ): Promise<Result> {
    const giveUpAt = performance.now() + WAIT_MS;
    const attempt = async (transaction: Transaction) => {
      const agent = await lockAgent(transaction, workspace_id, id);
      if (!agent) throw agentNotFound();
      if (lease && agent.lease_id !== lease.id) throw busy();
      if (lease || !agent.is_leased) return { result: await work(agent, transaction) };
      if (performance.now() > giveUpAt) throw busy();
      return undefined;
    };
    return (await until("the agent's lease to end", () => this.store.transaction(attempt), Infinity)).result;
  }

  /** Takes a lease unless `check` refuses the locked agent, and then runs `work` with nothing locked. */
  async withLease<Result>(
    key: Key,
    check: (agent: AgentRow, transaction: Transaction) => Promise<void>,
    work: (lease: Lease) => Promise<Result>,
  ): Promise<Result> {
    const { manager } = this.store;
    const held = { id: key.id, lease_id: randomUUID() };
    await this.withLock(key, async (agent, transaction) => {
      await check(agent, transaction);
      await transaction.manager.update(
        AgentRow,
        { id: key.id },
        { lease_id: held.lease_id, lease_expires_at: leaseEnd },
      );
    });
    const renew = async (): Promise<void> => {
      const { affected } = await manager.update(
        AgentRow,
        { ...held, lease_expires_at: InTheFuture() },
        { lease_expires_at: leaseEnd },
      );
      if (!affected) throw busy();
    };
    try {
      return await work({ id: held.lease_id, renew });
    } finally {
      await manager.update(AgentRow, held, { lease_id: null, lease_expires_at: null });
    }
  }
}
