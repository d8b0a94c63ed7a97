import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Downlink, Ended, RunRecord } from '@retinue/contracts';
import { privateDirectory } from '@retinue/home';
import type { Link } from './link.js';
import { Spool } from './spool.js';

const OVERDUE_MS = 1_000;
/** Large reports take turns, or on a slow line they would hold up heartbeats until the link timed out. */
const LARGE_REPORT_BYTES = 64 * 1024;
const LARGE_REPORTS_AT_ONCE = 2;
const EXTENSION = '.jsonl';
/** Far more than can end while one late dispatch is on its way. */
const REMEMBERED_TASKS = 20_000;

interface InFlight {
  upTo: number;
  isLarge: boolean;
  since: number;
  hasLeft?: boolean;
}

interface Delivery {
  spool: Spool;
  stored: number;
  /** The report that awaits its acknowledgement. */
  inFlight?: InFlight;
  scheduled?: boolean;
  synced?: boolean;
}

/**
 * Delivers each run's records whole and in order. One report per run is in flight at a time,
 * and whatever is spooled meanwhile makes the next.
 */
export class Outbox {
  private readonly deliveries = new Map<string, Delivery>();
  private readonly closed = new Set<string>();
  private isAccepted = false;

  /** @param onClosed Told when the server wants nothing more of a task. */
  constructor(
    private readonly directory: string,
    private readonly link: Link,
    private readonly onClosed: (taskId: string) => void,
  ) {
    privateDirectory(directory);
  }

  taskIds(): string[] {
    return [...this.deliveries.keys()];
  }

  get canDeliver(): boolean {
    return this.isAccepted && this.link.isConnected;
  }

  /** Call it once the server has accepted this daemon. Until then the spool may be a copy of one that another daemon has. */
  beginDelivering(): void {
    if (this.isAccepted) return;
    this.isAccepted = true;
    this.repair();
  }

  get undeliveredBytes(): number {
    return [...this.deliveries.values()].reduce(
      (sum, { spool, stored }) => sum + (stored < spool.count ? spool.bytesFrom(stored) : 0),
      0,
    );
  }

  /** Returns false for a task that this daemon has seen before. */
  open(taskId: string): boolean {
    if (this.deliveries.has(taskId) || this.closed.has(taskId)) return false;
    this.deliveries.set(taskId, { spool: new Spool(join(this.directory, basename(taskId) + EXTENSION)), stored: 0 });
    return true;
  }

  /** Takes over what an earlier daemon left. Returns the tasks that it had not seen to their end. */
  async reopen(): Promise<string[]> {
    for (const file of readdirSync(this.directory).filter((name) => name.endsWith(EXTENSION))) {
      this.deliveries.set(basename(file, EXTENSION), {
        spool: await Spool.reopen(join(this.directory, file)),
        stored: 0,
      });
    }
    return [...this.deliveries].filter(([, { spool }]) => !spool.hasEnded).map(([taskId]) => taskId);
  }

  recordAttempt(taskId: string): void {
    this.deliveries.get(taskId)?.spool.create();
  }

  append(taskId: string, record: RunRecord): void {
    this.write(taskId, (spool) => spool.append(record));
  }

  end(taskId: string, ended: Ended): void {
    this.write(taskId, (spool) => spool.end(ended));
  }

  acknowledge({ task_id, stored, closed }: Downlink['ack']): void {
    const delivery = this.deliveries.get(task_id);
    if (!delivery) return;
    // A server that has more than the spool, after a power cut here, ends the task itself once it is let go.
    if (closed || (delivery.spool.hasEnded && stored >= delivery.spool.count)) this.close(task_id);
    else if (delivery.inFlight && stored < delivery.inFlight.upTo) return;
    delivery.stored = stored;
    const madeRoom = delivery.inFlight?.isLarge;
    delivery.inFlight = undefined;
    if (madeRoom) for (const [taskId, other] of this.deliveries) if (other !== delivery) this.send(taskId, other);
    if (this.deliveries.has(task_id)) this.send(task_id, delivery);
  }

  close(taskId: string): void {
    const delivery = this.deliveries.get(taskId);
    if (!delivery) return;
    this.deliveries.delete(taskId);
    this.closed.add(taskId);
    if (this.closed.size > REMEMBERED_TASKS) this.closed.delete(this.closed.values().next().value!);
    this.onClosed(taskId);
    delivery.spool.remove();
  }

  /** What was in flight on the old connection may be lost. */
  resendAll(): void {
    for (const delivery of this.deliveries.values()) delivery.inFlight = undefined;
    this.repair();
  }

  /** A report counts as lost only once it has surely left: on a slow line, sending it again would only slow it more. */
  repair(): void {
    for (const [taskId, delivery] of this.deliveries) {
      const { inFlight } = delivery;
      if (inFlight && performance.now() - inFlight.since >= OVERDUE_MS) {
        if (inFlight.hasLeft) delivery.inFlight = undefined;
        else this.awaitLeaving(inFlight);
      }
      this.send(taskId, delivery);
      if (!delivery.spool.hasEnded || delivery.synced) continue;
      delivery.synced = true;
      delivery.spool.sync().catch(() => (delivery.synced = false));
    }
  }

  private awaitLeaving(report: InFlight): void {
    report.since = Infinity;
    void this.link.flush().then(() => Object.assign(report, { since: performance.now(), hasLeft: true }));
  }

  /** Sends once the caller has finished, so that the lines of one read travel together. */
  private write(taskId: string, change: (spool: Spool) => void): void {
    const delivery = this.deliveries.get(taskId);
    if (!delivery) return;
    change(delivery.spool);
    if (delivery.scheduled) return;
    delivery.scheduled = true;
    queueMicrotask(() => {
      delivery.scheduled = false;
      if (this.deliveries.has(taskId)) this.send(taskId, delivery);
    });
  }

  private send(taskId: string, delivery: Delivery): void {
    const { spool, stored, inFlight } = delivery;
    if (inFlight || stored >= spool.count || !this.canDeliver) return;
    const isLarge = spool.bytesFrom(stored) > LARGE_REPORT_BYTES;
    if (
      isLarge &&
      [...this.deliveries.values()].filter((other) => other.inFlight?.isLarge).length >= LARGE_REPORTS_AT_ONCE
    )
      return;
    const { items, upTo } = spool.batch(stored);
    delivery.inFlight = { upTo, isLarge, since: performance.now() };
    const opening = `{"task_id":${JSON.stringify(taskId)},"offset":${stored},"records":[`;
    this.link.send('report', Buffer.concat([Buffer.from(opening), items, Buffer.from(']}')]));
  }
}
