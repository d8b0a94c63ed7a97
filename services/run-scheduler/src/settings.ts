import { duration, Field, Optional, text } from '@retinue/contracts';

const HOUR_MS = 3_600_000;
const MAX_CALL_IN_MS = 30_000;

export class SchedulerSettings {
  @Field(text()) redis_url!: string;
  /** How long a run may go on while its machine is out of reach. */
  @Field(duration({ min: 1_000 })) offline_grace: number = 3 * HOUR_MS;
  /** How long a queued task waits for its runtime to come online. */
  @Field(duration({ min: 1_000 })) queued_expiry: number = 2 * HOUR_MS;
  /** How long a transcript is kept once its task has ended. For ever by default. A floor keeps `3m` from being read as months. */
  @Optional(duration({ min: 24 * HOUR_MS, max: 36_500 * 24 * HOUR_MS })) transcript_retention?: number;
  /** Takes the place of `offline_grace` for a run whose agent has another runtime that is free to take over. */
  @Field(duration({ min: 1_000 })) fallback_grace: number = 60_000;
  /** How long a machine has to answer a dispatch that a fallback could take. */
  @Field(duration({ min: 500 })) fallback_claim_timeout: number = 1_500;
  /** How long a tool may keep retrying against a rate limit while a fallback could take over. */
  @Field(duration({ min: 100 })) fallback_patience: number = 20_000;
  /** How long an agent's work passes by a runtime that was out of quota or rate limited. */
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
