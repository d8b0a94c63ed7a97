import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { Coalescer } from '@retinue/flow';
import { Store } from '@retinue/store';
import { BUDGET_HOLD, HAS_BUDGET } from '../budgets/spending.js';
import { IS_NEXT_IN_CONVERSATION } from '../tasks/conversations.js';
import { Ledger, type LockedTask } from '../tasks/ledger.js';
import { AgentQueues, type JobData, type Place, type QueuedTask, type TakenJob } from './agent-queues.js';
import { commitsOn, type Commits, type DispatchTarget } from './commits.js';
import { shareSlots, type Demand } from './fair-share.js';
import {
  AGENT_LOAD,
  IS_ADMITTED,
  LACKS_SANDBOX,
  AGENT_MACHINE,
  machineLoad,
  refreshWaiting,
} from './scheduled-agents.js';
import { PickUp } from './pick-up.js';
import { Placements } from './placements.js';

export type OfferedTask = QueuedTask & { machine_id: string | null };

export const QUEUED_TASK_COLUMNS = 't.id, t.agent_id, t.originator_id, t.priority, t.queue_order';
const REFILL_SIZE = 500;
/** How far into each agent's queue a plan looks. */
const QUEUE_HEAD = 20;

type WaitingAgent = DispatchTarget & Demand & { queued: number; machine_room: number };

/** Moves queued tasks onto machines. It is woken by whatever frees a slot or adds work, never by a timer alone. */
@Injectable()
export class Dispatcher implements BeforeApplicationShutdown {
  private readonly passes = new Coalescer<string>(
    (machineId) => this.fillMachine(machineId),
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
    ledger.on('released', (tasks) => this.inBackground(this.afterRelease(tasks)));
    placements.on('placed', (machineId) => this.wake(machineId));
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.stopping = true;
    await this.passes.idle();
  }

  wake(machineId: string | null): void {
    if (machineId && !this.stopping) this.passes.poke(machineId);
  }

  /** For tasks that are committed as queued. */
  offer(tasks: OfferedTask[], place: Place): void {
    for (const task of tasks) {
      this.inBackground(this.queues.add(task.agent_id, [task], place));
      // The job gets to Redis while the agents are read. A pass that still finds none refills the queue.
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
  private async afterRelease(tasks: LockedTask[]): Promise<void> {
    for (const task of tasks) if (task.status === 'queued') this.inBackground(this.queues.remove(task));
    const agents = await this.store.query<OfferedTask | { id: null; machine_id: string | null }>(
      `SELECT ${QUEUED_TASK_COLUMNS}, ${AGENT_MACHINE} AS machine_id
       FROM unnest($1::uuid[], $2::uuid[]) AS released (agent_id, conversation_id) JOIN lanes l USING (agent_id)
       LEFT JOIN LATERAL (
         SELECT * FROM tasks WHERE conversation_id = released.conversation_id AND status IN ('deferred', 'queued')
         ORDER BY queue_order LIMIT 1
       ) t ON t.status = 'queued'
       WHERE l.waiting`,
      [tasks.map(({ agent_id }) => agent_id), tasks.map(({ conversation_id }) => conversation_id)],
    );
    try {
      await Promise.all(
        agents.flatMap((next) => (next.id === null ? [] : [this.queues.add(next.agent_id, [next], 'front')])),
      );
    } finally {
      for (const { machine_id } of [...tasks, ...agents]) this.wake(machine_id);
    }
  }

  private async fillMachine(machineId: string): Promise<void> {
    const passedOver = new Set<string>();
    const commits = commitsOn(this.store);
    while (!this.stopping) {
      const agents = (await this.waitingAgents(machineId)).filter(({ agent_id }) => !passedOver.has(agent_id));
      await Promise.all(agents.filter(({ queued }) => queued === 0).map(({ agent_id }) => this.clearWaiting(agent_id)));
      const shares = shareSlots(agents[0]?.machine_room ?? 0, agents);
      if (shares.size === 0) return;

      const stillWaiting = await Promise.all(
        [...shares].map(async ([agent, share]) => {
          // One agent's trouble must not hold up the others on this machine.
          const { progressed, waiting } = await this.serve(agent, share, commits).catch((err: unknown) => {
            this.bus.log.warn({ err, agent_id: agent.agent_id }, 'pick-up put off');
            return { progressed: false, waiting: true };
          });
          if (!progressed) passedOver.add(agent.agent_id);
          return waiting;
        }),
      );
      if (shares.size === agents.length && !stillWaiting.includes(true)) return;
    }
  }

  private waitingAgents(machineId: string): Promise<WaitingAgent[]> {
    return this.store.query<WaitingAgent>(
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

  /** For an agent whose tasks were all cancelled or expired. */
  private clearWaiting(agentId: string): Promise<boolean> {
    return this.store.transaction(async (transaction) => {
      await transaction.query('SELECT FROM lanes WHERE agent_id = $1 FOR UPDATE', [agentId]);
      return refreshWaiting(transaction, agentId);
    });
  }

  private async serve(
    target: DispatchTarget,
    share: number,
    commits: Commits,
  ): Promise<{ progressed: boolean; waiting: boolean }> {
    let jobs = await this.queues.take(target.agent_id, share);
    if (jobs.length === 0 && (await this.refill(target.agent_id)))
      jobs = await this.queues.take(target.agent_id, share);
    if (jobs.length === 0) return { progressed: false, waiting: true };

    let unplaced: TakenJob[] = jobs;
    try {
      const outcome = await this.pickUp.dispatch(target, jobs, commits);
      unplaced = jobs.filter(({ task_id }) => outcome.unplaced.includes(task_id));
      const progressed =
        unplaced.length < jobs.length ||
        (outcome.lacksPrompt === true && (await this.overtake(target, share, commits)));
      return { progressed, waiting: outcome.waiting };
    } finally {
      await Promise.allSettled(jobs.map((job) => (unplaced.includes(job) ? job.putBack() : job.finish())));
    }
  }

  /** Picks up tasks that need nothing of collab, past those that do. Their jobs are dropped when they reach the front. */
  private async overtake(target: DispatchTarget, share: number, commits: Commits): Promise<boolean> {
    const tasks = await this.store.query<JobData>(
      `SELECT id AS task_id, originator_id FROM tasks t
       WHERE agent_id = $1 AND status = 'queued' AND prompt_provider IS NULL AND repository IS NULL AND ${IS_NEXT_IN_CONVERSATION}
       ORDER BY priority DESC, queue_order LIMIT $2`,
      [target.agent_id, share],
    );
    return tasks.length > 0 && (await this.pickUp.dispatch(target, tasks, commits)).unplaced.length < tasks.length;
  }
}
