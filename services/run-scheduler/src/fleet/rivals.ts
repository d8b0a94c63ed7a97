import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { uplinkSubject, type MachineStatus } from '@retinue/contracts';
import { settlesWithin } from '@retinue/flow';
import { Store } from '@retinue/store';
import { Downlinks } from './downlinks.js';
import { readOtherDaemon } from './presence.queries.js';

/** A daemon that died without closing its connection holds up its successor for this long. */
const PATIENCE_MS = 3_000;

/** A copy of a daemon's home holds the same credential. This tells such a copy from the daemon's own restart. */
@Injectable()
export class Rivals {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly downlinks: Downlinks,
  ) {}

  /** Says why the daemon that sent this status cannot have the machine, if another one has it and still answers. */
  async refusalOf(machineId: string, status: MachineStatus): Promise<string | undefined> {
    const other = await readOtherDaemon(this.store, machineId, status);
    if (!other || !(await this.answers(machineId, other.boot_id))) return undefined;
    return `Another daemon, on ${other.device_info}, is already running as this machine, so one's home is a copy of the other's. Stop that one first, or make this a machine of its own: retinue daemon start --daemon-id NEW-NAME`;
  }

  private async answers(machineId: string, boot_id: string): Promise<boolean> {
    const id = randomUUID();
    let hear!: () => void;
    const heard = new Promise<void>((resolve) => (hear = resolve));
    const subscription = this.bus.subscribe(uplinkSubject(machineId, `answer.${id}`), () => hear());
    this.downlinks.send(machineId, 'ping', { id, boot_id });
    return settlesWithin(heard, PATIENCE_MS).finally(() => subscription.unsubscribe());
  }
}
