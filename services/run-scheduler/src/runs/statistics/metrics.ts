import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { measureAtScrape } from '@retinue/observability';
import { Store } from '@retinue/store';
import { Gauge } from 'prom-client';
import { countMachines, countTasksInFlight, measureQueues, type Count } from './metrics.queries.js';

const queueDepth = new Gauge({
  name: 'retinue_queue_depth',
  help: "Queued tasks, by whether their agent's runtime is online.",
  labelNames: ['runtime'],
});
const oldestQueued = new Gauge({
  name: 'retinue_queue_oldest_seconds',
  help: "Age of the oldest queued task, by whether its agent's runtime is online.",
  labelNames: ['runtime'],
});
const tasksInFlight = new Gauge({
  name: 'retinue_tasks_in_flight',
  help: 'Tasks that hold a slot on a machine. A cancelled one does until its processes are gone.',
  labelNames: ['status'],
});
const machines = new Gauge({ name: 'retinue_machines', help: 'Machines that have connected.', labelNames: ['status'] });

/** Each of the `usual` statuses is served as zero when no row has it. */
function setCounts(gauge: Gauge, usual: string[], counts: Count[]): void {
  for (const status of usual) gauge.set({ status }, 0);
  for (const { status, count } of counts) gauge.set({ status }, count);
}

/** These gauges hold the whole system's figures, so every replica serves the same. */
@Injectable()
export class Metrics implements OnApplicationBootstrap {
  constructor(private readonly store: Store) {}

  onApplicationBootstrap(): void {
    measureAtScrape([queueDepth, oldestQueued], () => this.measureQueues());
    measureAtScrape([tasksInFlight], async () =>
      setCounts(tasksInFlight, ['dispatched', 'running', 'cancelled'], await countTasksInFlight(this.store)),
    );
    measureAtScrape([machines], async () =>
      setCounts(machines, ['online', 'offline'], await countMachines(this.store)),
    );
  }

  private async measureQueues(): Promise<void> {
    const rows = await measureQueues(this.store);
    for (const runtime of ['online', 'offline']) {
      const row = rows.find((candidate) => candidate.runtime === runtime);
      queueDepth.set({ runtime }, row?.depth ?? 0);
      oldestQueued.set({ runtime }, row?.oldest ?? 0);
    }
  }
}
