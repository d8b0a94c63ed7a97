import type { Rate } from '@retinue/contracts';

/** A token bucket, kept as the time at which it will be full again. Times are milliseconds on one steady clock. */
export class Allowance {
  private fullAt = -Infinity;
  private readonly msPerCall: number;
  private readonly slackMs: number;

  constructor({ perSecond, burst }: Rate, factor: number) {
    this.msPerCall = 1_000 / (perSecond * factor);
    this.slackMs = (Math.max(1, Math.floor(burst * factor)) - 1) * this.msPerCall;
  }

  /** Zero if a call may be made now. */
  waitMs(now: number): number {
    return Math.max(0, this.fullAt - this.slackMs - now);
  }

  spend(calls: number, now: number): void {
    this.fullAt = Math.max(this.fullAt, now) + calls * this.msPerCall;
  }

  isFull(now: number): boolean {
    return this.fullAt <= now;
  }
}
