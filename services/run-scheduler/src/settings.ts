import { duration, Field, Optional, text } from '@retinue/contracts';

const HOUR_MS = 3_600_000;
const MAX_CALL_IN_MS = 30_000;

export class SchedulerSettings {
  @Field(text()) redis_url!: string;
  /** A run may go on this long while its machine is out of reach. */
  @Field(duration({ min: 1_000 })) offline_grace: number = 3 * HOUR_MS;
  /** A queued task waits this long for its runtime to come online. */
  @Field(duration({ min: 1_000 })) queued_expiry: number = 2 * HOUR_MS;
  /** A transcript is kept this long once its task has ended, and by default for ever. A floor keeps `3m` from being read as months. */
  @Optional(duration({ min: 24 * HOUR_MS, max: 36_500 * 24 * HOUR_MS })) transcript_retention?: number;
  /** This takes the place of `offline_grace` for a run whose agent has another runtime that is free to take over. */
  @Field(duration({ min: 1_000 })) fallback_grace: number = 60_000;
  /** A machine has this long to answer a dispatch that a fallback could take. */
  @Field(duration({ min: 500 })) fallback_claim_timeout: number = 1_500;
  /** A tool may keep retrying this long against a rate limit while a fallback could take over. */
  @Field(duration({ min: 100 })) fallback_patience: number = 20_000;
  /** For this long, an agent's work passes by a runtime that was out of quota or rate limited. */
  @Field(duration({ min: 1_000 })) fallback_cooldown: number = 5 * 60_000;

  /** A run gets this grace period while another machine could take it over, and no run gets less. */
  get shortestGrace(): number {
    return Math.min(this.offline_grace, this.fallback_grace);
  }

  /** After an outage of the server, machines get this long to call in before their silence is held against them. */
  get callInTime(): number {
    return Math.min(this.shortestGrace, MAX_CALL_IN_MS);
  }
}
