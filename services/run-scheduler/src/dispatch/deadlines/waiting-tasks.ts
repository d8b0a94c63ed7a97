import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Jobs } from '@retinue/service';
import { Store } from '@retinue/store';
import { Presence } from '../../fleet/presence.js';
import { readAgentStates } from '../../runs/admission/admission.queries.js';
import { admit, endingFor } from '../../runs/admission/admit.js';
import type { AgentState } from '../../runs/admission/agent-state.js';
import { chooseRuntime, isOnline } from '../../runs/admission/runtime-choice.js';
import { Ledger } from '../../runs/ledger.js';
import { WorkSignals } from '../../runs/work-signals.js';
import { SchedulerSettings } from '../../settings.js';
import { Deadlines } from './deadlines.js';
import { findDeferred, findLongQueued } from './deadlines.queries.js';

const EXPIRE_EVERY_MS = 10_000;

/** Queues deferred retries when their time has come, and ends the tasks that have waited too long for a runtime. */
@Injectable()
export class WaitingTasks implements OnModuleInit {
  constructor(
    private readonly store: Store,
    private readonly jobs: Jobs,
    private readonly settings: SchedulerSettings,
    private readonly presence: Presence,
    private readonly ledger: Ledger,
    private readonly deadlines: Deadlines,
    private readonly signals: WorkSignals,
  ) {}

  onModuleInit(): void {
    const delays = this.deadlines.define(
      'queue deferred tasks',
      () => findDeferred(this.store),
      (due) => this.queue(due),
    );
    this.signals.on('deferred', () => delays.check());
    this.signals.on('agentsChanged', () => delays.check());
    this.jobs.repeating('expire queued tasks', Math.min(this.settings.queued_expiry, EXPIRE_EVERY_MS), () =>
      this.expire(),
    );
  }

  /** A retry stays deferred while its runtime is offline, so that it does not expire. */
  private async queue(due: { id: string; agent_id: string }[]): Promise<void> {
    const ids = await this.idsWhere(due, (agent) => isOnline(chooseRuntime(agent)));
    await this.ledger.advance(ids, (task) => (task.status === 'deferred' ? { ...task, status: 'queued' } : undefined));
  }

  private async expire(): Promise<void> {
    const { queued_expiry, callInTime } = this.settings;
    const overdue = { status: 'queued', is_ready: true, waited_past_ms: queued_expiry } as const;
    while (this.presence.listeningForMs >= callInTime) {
      const candidates = await findLongQueued(this.store, queued_expiry);
      const ids = await this.idsWhere(candidates, (agent) => admit(overdue, agent).verdict === 'refuse');
      if (ids.length === 0) return;
      await this.ledger.endWhere(ids, ({ status }) => status === 'queued', endingFor('queued_expired'));
    }
  }

  private async idsWhere(tasks: { id: string; agent_id: string }[], holds: (agent: AgentState) => boolean) {
    const agents = await readAgentStates(this.store, [...new Set(tasks.map(({ agent_id }) => agent_id))]);
    const chosen = new Set([...agents.values()].filter(holds).map(({ agent_id }) => agent_id));
    return tasks.filter(({ agent_id }) => chosen.has(agent_id)).map(({ id }) => id);
  }
}
