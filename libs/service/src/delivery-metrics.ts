import { handlersOf, managerOf, ParkedEvents, pendingEventCount, type Bus } from '@retinue/bus';
import type { ServiceName } from '@retinue/contracts';
import { measureAtScrape } from '@retinue/observability';
import type { Store } from '@retinue/store';
import { Gauge } from 'prom-client';

const outboxLag = new Gauge({
  name: 'retinue_outbox_lag_seconds',
  help: 'Age of the oldest committed event that JetStream has yet to take, or command that is yet to be answered.',
  labelNames: ['service'],
});
const pending = new Gauge({
  name: 'retinue_events_pending',
  help: 'Events in JetStream that a service has yet to handle, counted once for each of its handlers.',
  labelNames: ['consumer'],
});
const parked = new Gauge({
  name: 'retinue_events_parked',
  help: 'Parked events that have been neither replayed nor discarded.',
  labelNames: ['consumer'],
});

/** How far behind a service's events are, both those it emits and those it consumes. */
export function measureDelivery(service: ServiceName, store: Store, bus: Bus): void {
  measureAtScrape([outboxLag], async () => outboxLag.set({ service }, await store.outbox.lagSeconds()));
  const handlers = handlersOf(service);
  if (handlers.length === 0) return;
  measureAtScrape([pending, parked], async () => {
    pending.set({ consumer: service }, await pendingEventCount(await managerOf(bus), handlers));
    parked.set({ consumer: service }, await new ParkedEvents(bus).count(service));
  });
}
