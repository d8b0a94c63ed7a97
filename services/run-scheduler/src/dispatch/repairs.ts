import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { PeriodicWork } from '@retinue/flow';
import { Store } from '@retinue/store';
import pMap from 'p-map';
import { BUDGET_HOLD } from '../budgets/spending.js';
import { Failover } from '../fallbacks/failover.js';
import { LiveNotes } from '../live-notes.js';
import { SchedulerSettings } from '../settings.js';
import { IS_NEXT_IN_CONVERSATION } from '../tasks/conversations.js';
import { Ledger } from '../tasks/ledger.js';
import { fenceOff } from '../tasks/progress.js';
import { AgentQueues } from './agent-queues.js';
import { Dispatcher, QUEUED_TASK_COLUMNS, type OfferedTask } from './dispatcher.js';
import { AGENT_LOAD, AGENT_MACHINE } from './scheduled-agents.js';
import { Leases } from './leases.js';

/** After an outage on the server's side, machines get this long to call in before their silence is held against them. */
const CALL_IN_MS = 30_000;
const CLAIM_AGAIN_MS = 4_000;
const JUST_NOW = `now() - interval '3 seconds'`;
const EXPIRY_BATCH = 1_000;

/** What timers are for: lost messages, lost jobs, and deadlines. All times are Postgres's, so there is one clock. */
@Injectable()
export class Repairs implements OnApplicationBootstrap {
  private listeningSince = performance.now();

  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly periodic: PeriodicWork,
    private readonly settings: SchedulerSettings,
    private readonly ledger: Ledger,
    private readonly queues: AgentQueues,
    private readonly dispatcher: Dispatcher,
    private readonly leases: Leases,
    private readonly live: LiveNotes,
    private readonly failover: Failover,
  ) {}

  onApplicationBootstrap(): void {
    this.periodic.every(500, 'resend on expired leases', () => this.leases.resendExpired());
    this.periodic.every(500, 'queue deferred tasks', () => this.queueDeferred());
    this.periodic.every(500, 'move work to fallbacks', () => this.failOver());
    this.periodic.every(1_000, 'mend queues', () => this.mendQueues());
    this.periodic.every(1_000, 'expire tasks', () => this.expire());
  }

  /** A claim that came while the scheduler could not hear it is sent again, and must be waited for. */
  private async failOver(): Promise<void> {
    await this.failover.moveWaiting();
    if (performance.now() - this.listeningSince > CLAIM_AGAIN_MS) await this.failover.moveUnclaimed();
  }

  private async queueDeferred(): Promise<void> {
    const tasks = await this.store.query<OfferedTask>(
      `WITH due AS (
         UPDATE tasks t SET status = 'queued' FROM lanes l WHERE l.agent_id = t.agent_id AND t.id = ANY(ARRAY(
           SELECT t.id FROM tasks t WHERE t.status = 'deferred' AND t.not_before <= now() AND (
             SELECT r.offline_since IS NULL FROM lanes l JOIN runtimes r ON r.id = l.runtime_id WHERE l.agent_id = t.agent_id
           ) FOR NO KEY UPDATE SKIP LOCKED))
         RETURNING ${QUEUED_TASK_COLUMNS}, ${AGENT_MACHINE} AS machine_id
       ), marked AS (UPDATE lanes SET waiting = true WHERE agent_id = ANY(ARRAY(
         SELECT agent_id FROM lanes WHERE agent_id IN (SELECT agent_id FROM due) ORDER BY agent_id FOR NO KEY UPDATE)))
       SELECT * FROM due`,
    );
    for (const { id } of tasks) this.live.statusChanged(id);
    this.dispatcher.offer(tasks, 'front');
  }

  /**
   * If the task that Postgres says is next has no job, Redis lost it or never got it. Queues that stand still
   * for want of a slot are left alone, unless Redis has been emptied.
   */
  private async mendQueues(): Promise<void> {
    const heads = await this.store.query<OfferedTask>(
      `WITH moving AS MATERIALIZED (
         SELECT l.agent_id, m.id AS machine_id FROM machines m, LATERAL (
           SELECT l.* FROM runtimes r JOIN lanes l ON l.runtime_id = r.id AND l.waiting
           WHERE r.machine_id = m.id AND r.offline_since IS NULL OFFSET 0
         ) l
         WHERE m.online AND (SELECT $1 OR count(*) < m.max_concurrent_tasks OR max(dispatched_at) > ${JUST_NOW}
                             FROM tasks WHERE machine_id = m.id AND holds_slot)
           AND ($1 OR l.last_turn_at > ${JUST_NOW} OR ${AGENT_LOAD} < l.max_concurrent_tasks AND ${BUDGET_HOLD} IS NULL)
       )
       SELECT head.*, l.machine_id FROM moving l, LATERAL (
         SELECT ${QUEUED_TASK_COLUMNS} FROM tasks t
         WHERE t.agent_id = l.agent_id AND t.status = 'queued' AND t.created_at < now() - interval '1 second'
           AND ${IS_NEXT_IN_CONVERSATION}
         ORDER BY t.priority DESC, t.queue_order LIMIT 1
       ) head`,
      [await this.queues.wereEmptied()],
    );
    const mend = async (head: OfferedTask): Promise<void> => {
      if (!(await this.queues.recover(head))) await this.dispatcher.refill(head.agent_id);
    };
    await pMap(heads, mend, { concurrency: 4 });
    for (const machineId of new Set(heads.map(({ machine_id }) => machine_id))) this.dispatcher.wake(machineId);
  }

  private async expire(): Promise<void> {
    const { offline_grace, fallback_grace, queued_expiry } = this.settings;
    if (!this.bus.isConnected || !(await this.store.isUp())) this.listeningSince = performance.now();
    if (performance.now() - this.listeningSince < Math.min(CALL_IN_MS, offline_grace, fallback_grace)) return;

    await this.ledger.advance(
      [
        `t.holds_slot AND EXISTS (SELECT FROM machines m WHERE m.id = t.machine_id AND NOT online
           AND last_seen_at < now() - coalesce(t.grace_ms, $1) * interval '1 ms')`,
        [offline_grace],
      ],
      (task) =>
        fenceOff(task, {
          status: 'failed',
          failure_reason: 'runtime_offline',
          error: 'The machine went offline during the run and did not come back in time.',
        }),
    );
    await this.ledger.advance(
      [
        `t.status = 'queued' AND t.id IN (
           SELECT stale.id FROM lanes l JOIN runtimes r ON r.id = l.runtime_id JOIN tasks stale USING (agent_id)
           WHERE l.waiting AND stale.status = 'queued' AND r.offline_since < now() - $1 * interval '1 ms'
             AND stale.created_at < now() - $1 * interval '1 ms' AND ${BUDGET_HOLD} IS NULL
             AND NOT EXISTS (SELECT FROM runtimes other WHERE other.id = ANY(l.runtime_ids)
               AND coalesce(other.offline_since, now()) >= now() - $1 * interval '1 ms')
           LIMIT ${EXPIRY_BATCH})`,
        [queued_expiry],
      ],
      (task) =>
        fenceOff(task, {
          status: 'failed',
          failure_reason: 'queued_expired',
          error: "The agent's runtime stayed offline. Start its daemon, then retry the task.",
        }),
    );
  }
}
