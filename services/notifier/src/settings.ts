import { duration, Field, text } from '@retinue/contracts';

export class NotifierSettings {
  /** Webhooks may be sent to these private addresses or ranges, which are separated by commas. */
  @Field(text()) fetch_allowed_networks: string = '';
  @Field(duration({ min: 100, max: 60_000 })) webhook_timeout: number = 15_000;
  /** The later retries wait multiples of the first one's wait. */
  @Field(duration({ min: 1, max: 60_000 })) webhook_first_retry: number = 5_000;
  /** A delivery stays in the log for this long once it has ended. */
  @Field(duration({ min: 1_000, max: 366 * 86_400_000 })) webhook_retention: number = 14 * 86_400_000;
}
