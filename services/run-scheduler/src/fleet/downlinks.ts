import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { downlinkSubject, type Downlink } from '@retinue/contracts';

/** The only way the scheduler speaks to a machine: on that machine's own subjects. */
@Injectable()
export class Downlinks {
  constructor(private readonly bus: Bus) {}

  send<Kind extends keyof Downlink>(machineId: string, kind: Kind, message: Downlink[Kind]): void {
    this.bus.publish(downlinkSubject(machineId, kind), message);
  }
}
