import { Coalescer } from '@retinue/flow';
import type { Logger } from '@retinue/observability';

/**
 * A service's one slow sweep: clean-ups, and repairs of what a crash or an emptied Redis has lost. It runs on every
 * replica, at boot and then at an interval. Nothing that a user waits for may depend on it.
 */
export class Sweep {
  private readonly steps = new Map<string, () => unknown>();
  private readonly passes: Coalescer<string>;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly intervalMs: number,
    log: Logger,
  ) {
    this.passes = new Coalescer(
      async (name) => {
        await this.steps.get(name)!();
      },
      (err, step) => log.warn({ err, step }, 'sweep failed'),
    );
  }

  /** Adds a step, usually in `onModuleInit`. A step never overlaps itself, and a slow or failing one holds up no other. */
  add(name: string, step: () => unknown): void {
    if (this.steps.has(name)) throw new Error(`The sweep has two steps named "${name}". Rename one.`);
    this.steps.set(name, step);
  }

  start(): void {
    this.timer = setInterval(() => this.runNow(), this.intervalMs);
    this.runNow();
  }

  /** Starts a pass ahead of its time, unless the service is not running. */
  runNow(): void {
    if (this.timer) for (const name of this.steps.keys()) this.passes.poke(name);
  }

  stop(): Promise<void> {
    clearInterval(this.timer);
    this.timer = undefined;
    return this.passes.idle();
  }
}
