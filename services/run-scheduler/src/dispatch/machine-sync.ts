import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Ended, MachineStatus } from '@retinue/contracts';
import { Batcher } from '@retinue/flow';
import { Store } from '@retinue/store';
import { Downlinks } from '../fleet/downlinks.js';
import { Presence } from '../fleet/presence.js';
import { Uplinks } from '../fleet/uplinks.js';
import { Ledger } from '../runs/ledger.js';
import { SchedulerSettings } from '../settings.js';
import { Leases } from './deadlines/leases.js';
import { Dispatcher } from './dispatcher.js';
import { readAssigned } from './machine-sync.queries.js';

const DAEMON_RESTARTED: Ended = {
  status: 'failed',
  failure_reason: 'runtime_recovery',
  error: 'The daemon restarted before this run could end.',
};

/** Answers each status of a machine, after comparing the tasks that it holds with those that it was given. */
@Injectable()
export class MachineSync implements OnApplicationBootstrap {
  private readonly assigned = new Batcher((machineIds: string[]) => readAssigned(this.store, machineIds), { max: 500 });

  constructor(
    private readonly store: Store,
    private readonly settings: SchedulerSettings,
    private readonly uplinks: Uplinks,
    private readonly downlinks: Downlinks,
    private readonly presence: Presence,
    private readonly ledger: Ledger,
    private readonly leases: Leases,
    private readonly dispatcher: Dispatcher,
  ) {}

  onApplicationBootstrap(): void {
    this.uplinks.listen('status', (machineId, payload) => this.answer(machineId, payload));
  }

  private async answer(machineId: string, payload: unknown): Promise<void> {
    const heard = await this.presence.hear(machineId, payload);
    if (!heard) return;
    const { boot_id, sent_at } = heard.status;
    const disowned = await this.reconcile(machineId, heard.status);
    this.downlinks.send(machineId, 'sync', { boot_id, sent_at, disowned, least_grace_ms: this.settings.shortestGrace });
    if (!heard.hasChanged) return;
    await this.leases.resendTo(machineId);
    this.dispatcher.wake(machineId);
  }

  /**
   * Fails what an earlier boot took and left no trace of, and returns the tasks that are no longer the machine's own.
   * The status is stored by now, so an earlier boot can get no more work than this finds.
   */
  private async reconcile(machineId: string, { boot_id, held }: MachineStatus): Promise<string[]> {
    const assigned = await this.assigned.add(machineId);
    const onMachine = new Set(held);
    const lost = assigned.filter((task) => task.boot_id !== boot_id && !onMachine.has(task.id)).map(({ id }) => id);
    await this.ledger.endWhere(lost, ({ holds_slot }) => holds_slot, DAEMON_RESTARTED);
    for (const { id } of assigned) onMachine.delete(id);
    return [...onMachine];
  }
}
