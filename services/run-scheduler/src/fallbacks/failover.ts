import { Injectable } from '@nestjs/common';
import { Store } from '@retinue/store';
import { Dispatcher } from '../dispatch/dispatcher.js';
import { SchedulerSettings } from '../settings.js';
import { Ledger } from '../tasks/ledger.js';
import { fenceOff } from '../tasks/progress.js';
import { HAS_SPARE_ELSEWHERE, rerouteBusyAgents } from './choices.js';

/** A daemon starts such a task only once its claim is stored, so one with no records can be given up with no overlap. */
const IS_UNCLAIMED = `t.holds_slot AND t.has_fallbacks AND t.status = 'dispatched' AND t.records_stored = 0`;

/** When its gateway is replaced, a daemon is offline for a moment. */
const HAS_STAYED_OFFLINE = `(SELECT offline_since < now() - interval '1 second' FROM runtimes WHERE id = t.runtime_id)`;

/** Moves work that has not begun off runtimes that cannot take it. Its cost follows that work, and not the machines. */
@Injectable()
export class Failover {
  constructor(
    private readonly store: Store,
    private readonly settings: SchedulerSettings,
    private readonly ledger: Ledger,
    private readonly dispatcher: Dispatcher,
  ) {}

  async moveWaiting(): Promise<void> {
    for (const machineId of await rerouteBusyAgents(this.store)) this.dispatcher.wake(machineId);
  }

  /** A machine that lost its power closes no connection. Its silence after a dispatch tells sooner than its heartbeat. */
  async moveUnclaimed(): Promise<void> {
    const tasks = await this.store.query<{ id: string }>(
      // A large dispatch may only be slow: it gets a second more for each 100 KB. A daemon too old to give its
      // version makes no claims, so its silence proves nothing.
      `SELECT t.id FROM tasks t JOIN machines m ON m.id = t.machine_id WHERE ${IS_UNCLAIMED} AND ${HAS_SPARE_ELSEWHERE}
         AND m.daemon_version IS NOT NULL AND (${HAS_STAYED_OFFLINE} OR t.dispatched_at < now() - ($1 + octet_length(t.sealed_dispatch) / 100) * interval '1 ms')`,
      [this.settings.fallback_claim_timeout],
    );
    if (tasks.length === 0) return;
    await this.ledger.advance([`t.id = ANY($1) AND ${IS_UNCLAIMED}`, [tasks.map(({ id }) => id)]], (task) =>
      fenceOff(task, {
        status: 'failed',
        failure_reason: 'runtime_offline',
        error: 'The machine did not answer, so the run never started there.',
      }),
    );
  }
}
