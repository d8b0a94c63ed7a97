import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { Coalescer } from '@retinue/flow';
import { Jobs, Sweep } from '@retinue/service';

/** Checks that fall within the same stretch of this length share one job, so a busy second makes few. */
const GRAIN_MS = 250;

/** A row has a deadline this far ahead by Postgres's clock. It is due once that is no longer positive. */
export interface Timed {
  due_in_ms: number;
}

export interface Deadline {
  /** Acts now on the rows that are due. */
  check(): void;
  /** Has some replica check after this delay. */
  checkIn(delayMs: number): void;
}

/**
 * Keeps deadlines that are stored in rows. A check acts on the rows that are due, and adds a delayed job for the next.
 * The sweep checks too, which replaces a job that Redis has lost.
 */
@Injectable()
export class Deadlines implements BeforeApplicationShutdown {
  private readonly work = new Map<string, () => Promise<void>>();
  private readonly checks = new Coalescer<string>(
    (name) => this.work.get(name)?.() ?? Promise.resolve(),
    (err, deadline) => this.bus.log.warn({ err, deadline }, 'deadline left for the sweep'),
  );

  constructor(
    private readonly bus: Bus,
    private readonly jobs: Jobs,
    private readonly sweep: Sweep,
  ) {}

  beforeApplicationShutdown(): Promise<void> {
    this.work.clear();
    return this.checks.idle();
  }

  /** `act` must lock its rows and look at them again, because another replica may be checking too. */
  define<Row extends Timed>(name: string, find: () => Promise<Row[]>, act: (due: Row[]) => Promise<void>): Deadline {
    const check = (): void => this.checks.poke(name);
    const job = this.jobs.delayed<null>(name, check);
    let lastAddedFor = 0;
    const checkIn = (delayMs: number): void => {
      const dueAt = Math.ceil((Date.now() + delayMs) / GRAIN_MS) * GRAIN_MS;
      if (dueAt !== lastAddedFor) void job.add(null, { delayMs: dueAt - Date.now(), key: String(dueAt) });
      lastAddedFor = dueAt;
    };

    this.work.set(name, async () => {
      const rows = await find();
      const next = rows.reduce(
        (least, { due_in_ms }) => (due_in_ms > 0 ? Math.min(least, due_in_ms) : least),
        Infinity,
      );
      if (next < Infinity) checkIn(next);
      const due = rows.filter(({ due_in_ms }) => due_in_ms <= 0);
      if (due.length > 0) await act(due);
    });
    this.sweep.add(name, check);
    return { check, checkIn };
  }
}
