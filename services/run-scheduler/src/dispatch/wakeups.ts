import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { Jobs, Sweep } from '@retinue/service';
import { Store } from '@retinue/store';
import { WorkSignals, type AgentChoice, type TaskPlace } from '../runs/work-signals.js';
import { SchedulerSettings } from '../settings.js';
import { Dispatcher } from './dispatcher.js';
import { RunQueue } from './run-queue.js';
import { findMachinesFor } from './wakeups.queries.js';

const EVERY_AGENT: AgentChoice = {};

/** Updates the queues and wakes the dispatcher after whatever may have let a task start. */
@Injectable()
export class Wakeups implements OnModuleInit {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly jobs: Jobs,
    private readonly sweep: Sweep,
    private readonly settings: SchedulerSettings,
    private readonly signals: WorkSignals,
    private readonly queue: RunQueue,
    private readonly dispatcher: Dispatcher,
  ) {}

  onModuleInit(): void {
    const later = this.jobs.delayed('wake agents', (choice: AgentChoice) => this.wake(choice));
    this.signals.on('queued', (tasks) => this.inBackground(this.afterChangeOf(tasks)));
    this.signals.on('released', (tasks) => {
      this.inBackground(this.queue.remove(tasks.filter(({ machine_id }) => !machine_id)));
      this.inBackground(this.afterChangeOf(tasks));
    });
    this.signals.on('agentsChanged', (choice) => this.inBackground(this.wake(choice)));
    this.signals.on('cooling', (agentId) => {
      this.inBackground(this.wake({ agent_ids: [agentId] }));
      void later.add({ agent_ids: [agentId] }, { delayMs: this.settings.fallback_cooldown });
    });

    this.sweep.add('mend run queues', () => this.queue.mend());
    this.sweep.add('wake waiting agents', () => this.wake(EVERY_AGENT));
    this.sweep.add('await the next month of budgets', () => {
      const now = new Date();
      const nextMonth = Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1);
      return later.add(EVERY_AGENT, { delayMs: nextMonth - now.getTime(), key: `month ${nextMonth}` });
    });
  }

  private async wake(choice: AgentChoice): Promise<void> {
    for (const machineId of await findMachinesFor(this.store, choice)) this.dispatcher.wake(machineId);
  }

  /** Lets the tasks' conversations go on, and fills the slots that they have freed, on whichever machine. */
  private async afterChangeOf(tasks: TaskPlace[]): Promise<void> {
    const [machineIds] = await Promise.all([
      findMachinesFor(this.store, { agent_ids: tasks.map(({ agent_id }) => agent_id) }),
      this.queue.addNextOf(tasks.map(({ conversation_id }) => conversation_id)),
    ]);
    for (const machineId of new Set([...machineIds, ...tasks.flatMap(({ machine_id }) => machine_id ?? [])]))
      this.dispatcher.wake(machineId);
  }

  private inBackground(work: Promise<unknown>): void {
    work.catch((err: unknown) => this.bus.log.warn({ err }, 'queue left for the sweep'));
  }
}
