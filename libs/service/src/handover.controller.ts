import { Controller, type Type } from '@nestjs/common';
import { Answers } from '@retinue/bus';
import { HANDOVERS, type Handover, type QueryInput, type ServiceName } from '@retinue/contracts';
import { clearHandover, readHandover, Store } from '@retinue/store';

/** Serves the rows that a service's migrations have set aside for another service, if it has ever had any. */
export function handoverControllersOf(service: ServiceName): Type[] {
  const handover = (HANDOVERS as Partial<Record<ServiceName, Handover>>)[service];
  if (!handover) return [];
  const { read, clear } = handover;

  @Controller()
  class HandoverController {
    constructor(private readonly store: Store) {}

    @Answers(read)
    read(request: QueryInput<Handover['read']>) {
      return readHandover(this.store, request);
    }

    @Answers(clear)
    async clear({ tables }: QueryInput<Handover['clear']>) {
      await clearHandover(this.store, tables);
      return null;
    }
  }
  return [HandoverController];
}
