import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { Coalescer } from '@retinue/flow';
import { Store } from '@retinue/store';
import { BUDGET_HOLD, HAS_BUDGET } from '../budgets/spending.js';
import { IS_NEXT_IN_CONVERSATION } from '../tasks/conversations.js';
import { Ledger, type LockedTask } from '../tasks/ledger.js';
import { AgentQueues, type JobData, type Place, type QueuedTask, type TakenJob } from './agent-queues.js';
import { commitsOn, type Commits, type Turn } from './commits.js';
import { shareSlots, type Demand } from './fair-share.js';
import { AGENT_LOAD, IS_ADMITTED, LACKS_SANDBOX, LANE_MACHINE, machineLoad, refreshWaiting } from './lanes.js';
import { PickUp } from './pick-up.js';
import { Placements } from './placements.js';

export type OfferedTask = QueuedTask & { machine_id: string | null };

export const QUEUED_TASK_COLUMNS = 't.id, t.agent_id, t.originator_id, t.priority, t.queue_order';
const REFILL_SIZE = 500;
/** How far into each agent's queue a plan looks. */
const QUEUE_HEAD = 20;

type WaitingLane = Turn & Demand & { queued: number; machine_room: number };

/** Moves queued tasks onto machines. It is woken by whatever frees a slot or adds work, never by a timer alone. */
@Injectable()
export class Dispatcher implements BeforeApplicationShutdown {
  private readonly pumps = new Coalescer<string>(
    (machineId) => this.pump(machineId),
    (err, machine_id) => this.bus.log.warn({ err, machine_id }, 'dispatch put off'),
  );
  private stopping = false;

  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly queues: AgentQueues,
    private readonly pickUp: PickUp,
    ledger: Ledger,
    placements: Placements,
  ) {
    ledger.on('vacated', (tasks) => this.inBackground(this.afterVacated(tasks)));
    placements.on('placed', (machineId) => this.wake(machineId));
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.stopping = true;
    await this.pumps.idle();
  }

  wake(machineId: string | null): void {
    if (machineId && !this.stopping) this.pumps.poke(machineId);
  }

  /** For tasks that are committed as queued. */
  offer(tasks: OfferedTask[], place: Place): void {
    for (const task of tasks) {
      this.inBackground(this.queues.add(task.agent_id, [task], place));
      // The job gets to Redis while the lanes are read. A pump that still finds none refills the queue.
      this.wake(task.machine_id);
    }
  }

  /** Rebuilds the head of an agent's queue from Postgres. */
  async refill(agentId: string): Promise<boolean> {
    const tasks = await this.store.query<QueuedTask>(
      `SELECT ${QUEUED_TASK_COLUMNS} FROM tasks t WHERE agent_id = $1 AND status = 'queued' AND ${IS_NEXT_IN_CONVERSATION}
       ORDER BY priority DESC, queue_order LIMIT ${REFILL_SIZE}`,
      [agentId],
    );
    if (tasks.length > 0) await this.queues.add(agentId, tasks, 'front');
    return tasks.length > 0;
  }

  /** Moves the job of a task whose priority has changed. Younger tasks of that priority go behind it again. */
  async reorder({ agent_id, priority, queue_order }: QueuedTask): Promise<void> {
    const tasks = await this.store.query<QueuedTask>(
      `SELECT ${QUEUED_TASK_COLUMNS} FROM tasks t WHERE agent_id = $1 AND status = 'queued' AND priority = $2 AND queue_order >= $3
       ORDER BY queue_order LIMIT ${REFILL_SIZE}`,
      [agent_id, priority, queue_order],
    );
    await Promise.all(tasks.map((task) => this.queues.remove(task)));
    await this.queues.add(agent_id, tasks, 'back');
  }

  private inBackground(work: Promise<unknown>): void {
    work.catch((err: unknown) => this.bus.log.warn({ err }, 'queue left for repair'));
  }

  /** Lets each conversation go on, and fills the freed slots, also on a machine that the agent has since moved to. */
  private async afterVacated(tasks: LockedTask[]): Promise<void> {
    for (const task of tasks) if (task.status === 'queued') this.inBackground(this.queues.remove(task));
    const lanes = await this.store.query<OfferedTask | { id: null; machine_id: string | null }>(
      `SELECT ${QUEUED_TASK_COLUMNS}, ${LANE_MACHINE} AS machine_id
       FROM unnest($1::uuid[], $2::uuid[]) AS vacated (agent_id, conversation_id) JOIN lanes l USING (agent_id)
       LEFT JOIN LATERAL (
         SELECT * FROM tasks WHERE conversation_id = vacated.conversation_id AND status IN ('deferred', 'queued')
         ORDER BY queue_order LIMIT 1
       ) t ON t.status = 'queued'
       WHERE l.waiting`,
      [tasks.map(({ agent_id }) => agent_id), tasks.map(({ conversation_id }) => conversation_id)],
    );
    try {
      await Promise.all(
        lanes.flatMap((next) => (next.id === null ? [] : [this.queues.add(next.agent_id, [next], 'front')])),
      );
    } finally {
      for (const { machine_id } of [...tasks, ...lanes]) this.wake(machine_id);
    }
  }

  private async pump(machineId: string): Promise<void> {
    const passedOver = new Set<string>();
    const commits = commitsOn(this.store);
    while (!this.stopping) {
      const lanes = (await this.waitingLanes(machineId)).filter(({ agent_id }) => !passedOver.has(agent_id));
      await Promise.all(lanes.filter(({ queued }) => queued === 0).map(({ agent_id }) => this.settleLane(agent_id)));
      const shares = shareSlots(lanes[0]?.machine_room ?? 0, lanes);
      if (shares.size === 0) return;

      const stillWaiting = await Promise.all(
        [...shares].map(async ([lane, share]) => {
          // One agent's trouble must not hold up the others on this machine.
          const { progressed, waiting } = await this.serve(lane, share, commits).catch((err: unknown) => {
            this.bus.log.warn({ err, agent_id: lane.agent_id }, 'pick-up put off');
            return { progressed: false, waiting: true };
          });
          if (!progressed) passedOver.add(lane.agent_id);
          return waiting;
        }),
      );
      if (shares.size === lanes.length && !stillWaiting.includes(true)) return;
    }
  }

  private waitingLanes(machineId: string): Promise<WaitingLane[]> {
    return this.store.lookUp<WaitingLane>(
      // A task that waits for its conversation lends its agent no priority. If the whole head of a long queue waits,
      // others may be ready beyond it.
      `SELECT l.agent_id, l.workspace_id, l.runtime_id, r.provider, r.profile_id, r.runtime_mode, r.machine_id, m.boot_id,
         r.owner_id AS runtime_owner_id, r.metadata,
         coalesce(r.custom_name, r.name) AS runtime_name, l.revision, l.runtime_ids IS NOT NULL AS has_fallbacks, ${HAS_BUDGET} AS has_budget,
         CASE WHEN l.hidden THEN l.owner_id END AS hidden_owner_id, head.queued, coalesce(head.priority, 0) AS priority,
         least(CASE WHEN head.priority IS NULL AND head.queued = ${QUEUE_HEAD} THEN 1 ELSE head.ready END,
               l.max_concurrent_tasks - load.tasks)::integer AS wants,
         (m.max_concurrent_tasks - ${machineLoad('$1')})::integer AS machine_room
       FROM machines m JOIN runtimes r ON r.machine_id = m.id JOIN lanes l ON l.runtime_id = r.id AND l.waiting,
       LATERAL (SELECT ${AGENT_LOAD} AS tasks OFFSET 0) load,
       LATERAL (
         WITH first AS (
           SELECT priority, ${IS_NEXT_IN_CONVERSATION} AS is_ready FROM (
             SELECT priority, conversation_id, queue_order FROM tasks
             WHERE agent_id = l.agent_id AND status = 'queued' AND load.tasks < l.max_concurrent_tasks
             ORDER BY priority DESC, queue_order LIMIT ${QUEUE_HEAD}) t
         ), top AS (SELECT max(priority) AS priority FROM first WHERE is_ready)
         SELECT (SELECT count(*)::integer FROM first) AS queued, priority,
           (SELECT count(*) FROM first WHERE is_ready AND first.priority = top.priority) AS ready FROM top
       ) head
       WHERE m.id = $1 AND r.offline_since IS NULL AND ${IS_ADMITTED} AND load.tasks < l.max_concurrent_tasks
       AND ${BUDGET_HOLD} IS NULL AND NOT ${LACKS_SANDBOX}
       ORDER BY l.last_turn_at`,
      [machineId],
    );
  }

  /** For a lane whose tasks were all cancelled or expired. */
  private settleLane(agentId: string): Promise<boolean> {
    return this.store.transaction(async (transaction) => {
      await transaction.query('SELECT FROM lanes WHERE agent_id = $1 FOR UPDATE', [agentId]);
      return refreshWaiting(transaction, agentId);
    });
  }

  private async serve(turn: Turn, share: number, commits: Commits): Promise<{ progressed: boolean; waiting: boolean }> {
    let jobs = await this.queues.take(turn.agent_id, share);
    if (jobs.length === 0 && (await this.refill(turn.agent_id))) jobs = await this.queues.take(turn.agent_id, share);
    if (jobs.length === 0) return { progressed: false, waiting: true };

    let unplaced: TakenJob[] = jobs;
    try {
      const outcome = await this.pickUp.attempt(turn, jobs, commits);
      unplaced = jobs.filter(({ task_id }) => outcome.unplaced.includes(task_id));
      const progressed =
        unplaced.length < jobs.length || (outcome.lacksBrief === true && (await this.overtake(turn, share, commits)));
      return { progressed, waiting: outcome.waiting };
    } finally {
      await Promise.allSettled(jobs.map((job) => (unplaced.includes(job) ? job.putBack() : job.finish())));
    }
  }

  /** Picks up tasks that need nothing of collab, past those that do. Their jobs are dropped when their turn comes. */
  private async overtake(turn: Turn, share: number, commits: Commits): Promise<boolean> {
    const tasks = await this.store.query<JobData>(
      `SELECT id AS task_id, originator_id FROM tasks t
       WHERE agent_id = $1 AND status = 'queued' AND issue_id IS NULL AND repository IS NULL AND ${IS_NEXT_IN_CONVERSATION}
       ORDER BY priority DESC, queue_order LIMIT $2`,
      [turn.agent_id, share],
    );
    return tasks.length > 0 && (await this.pickUp.attempt(turn, tasks, commits)).unplaced.length < tasks.length;
  }
}
