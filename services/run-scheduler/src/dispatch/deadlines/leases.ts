import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Keyring } from '@retinue/secrets';
import { Store } from '@retinue/store';
import { Downlinks } from '../../fleet/downlinks.js';
import { LEASE_MS } from '../../runs/ledger.queries.js';
import { WorkSignals } from '../../runs/work-signals.js';
import { SEALED_DISPATCH } from '../offers.js';
import { Deadlines, type Deadline } from './deadlines.js';
import { findLeases, renewLeases, type RenewedLease } from './deadlines.queries.js';

/** Sends again each dispatch and cancel that its machine has not confirmed. */
@Injectable()
export class Leases implements OnModuleInit {
  private expiry!: Deadline;

  constructor(
    private readonly store: Store,
    private readonly keyring: Keyring,
    private readonly downlinks: Downlinks,
    private readonly deadlines: Deadlines,
    private readonly signals: WorkSignals,
  ) {}

  onModuleInit(): void {
    this.expiry = this.deadlines.define(
      'resend on expired leases',
      () => findLeases(this.store),
      async (due) =>
        this.resend(await renewLeases(this.store, [...new Set(due.map((task) => task.machine_id))], false)),
    );
    this.signals.on('leased', () => this.expiry.checkIn(LEASE_MS));
  }

  /** What went to a machine's last connection may be lost, and its lease would outlast a fallback's patience. */
  async resendTo(machineId: string): Promise<void> {
    this.resend(await renewLeases(this.store, [machineId], true));
  }

  private resend(leases: RenewedLease[]): void {
    for (const { id, machine_id, sealed_dispatch } of leases) {
      const dispatch = sealed_dispatch && SEALED_DISPATCH.open(this.keyring, id, sealed_dispatch);
      if (dispatch) this.downlinks.send(machine_id, 'run', dispatch);
      else this.downlinks.send(machine_id, 'cancel', { task_id: id });
    }
    if (leases.length > 0) this.expiry.checkIn(LEASE_MS);
  }
}
