import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { Ended } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Presence } from '../../fleet/presence.js';
import { readAgentStates } from '../../runs/admission/admission.queries.js';
import { freeRuntimes } from '../../runs/admission/runtime-choice.js';
import { Ledger } from '../../runs/ledger.js';
import type { LockedTask } from '../../runs/ledger.queries.js';
import { WorkSignals } from '../../runs/work-signals.js';
import { SchedulerSettings } from '../../settings.js';
import { Deadlines } from './deadlines.js';
import { findOutOfReach, findUnclaimed, type TimedTask } from './deadlines.queries.js';

/** A daemon sends its claim again within this time, if the first came while the scheduler could not hear it. */
const CLAIM_AGAIN_MS = 4_000;

const offline = (error: string): Ended => ({ status: 'failed', failure_reason: 'runtime_offline', error });
const NEVER_STARTED = offline('The machine did not answer, so the run never started there.');
const NEVER_RETURNED = offline('The machine went offline during the run and did not come back in time.');

/** A daemon starts the run of an agent with fallbacks only once its claim is stored, so this one has not begun. */
const isUnclaimed = ({ status, records_stored }: LockedTask): boolean =>
  status === 'dispatched' && records_stored === 0;

const idsOf = (tasks: TimedTask[]): string[] => tasks.map(({ id }) => id);

/** Gives up the runs of machines that do not answer, so that they can be retried. */
@Injectable()
export class LostRuns implements OnModuleInit {
  constructor(
    private readonly store: Store,
    private readonly settings: SchedulerSettings,
    private readonly presence: Presence,
    private readonly ledger: Ledger,
    private readonly deadlines: Deadlines,
    private readonly signals: WorkSignals,
  ) {}

  onModuleInit(): void {
    const { fallback_claim_timeout, offline_grace, callInTime } = this.settings;
    const claims = this.deadlines.define(
      'give up unclaimed dispatches',
      async () => this.afterListening(CLAIM_AGAIN_MS, await findUnclaimed(this.store, fallback_claim_timeout)),
      (due) => this.giveUpUnclaimed(due),
    );
    const graces = this.deadlines.define(
      'give up runs that are out of reach',
      async () => this.afterListening(callInTime, await findOutOfReach(this.store, offline_grace)),
      (due) => this.ledger.endWhere(idsOf(due), ({ holds_slot }) => holds_slot, NEVER_RETURNED),
    );
    this.signals.on('leased', ({ receipt }) => receipt?.passed_over && claims.checkIn(fallback_claim_timeout));
    this.signals.on('agentsChanged', () => {
      claims.check();
      graces.check();
    });
  }

  /** Puts deadlines off until machines have had this long to be heard since the server's own last outage. */
  private afterListening(neededMs: number, tasks: TimedTask[]): TimedTask[] {
    const leftMs = neededMs - this.presence.listeningForMs;
    return tasks.map((task) => ({ ...task, due_in_ms: Math.max(task.due_in_ms, leftMs) }));
  }

  /** A machine that lost its power closes no connection. Its silence after a dispatch tells sooner than its heartbeat. */
  private async giveUpUnclaimed(tasks: TimedTask[]): Promise<void> {
    const agents = await readAgentStates(
      this.store,
      tasks.map(({ agent_id }) => agent_id),
    );
    const hasSpareElsewhere = ({ agent_id, machine_id }: TimedTask): boolean => {
      const agent = agents.get(agent_id);
      return agent?.has_fallbacks === true && freeRuntimes(agent).some((spare) => spare.machine_id !== machine_id);
    };
    await this.ledger.endWhere(idsOf(tasks.filter(hasSpareElsewhere)), isUnclaimed, NEVER_STARTED);
  }
}
