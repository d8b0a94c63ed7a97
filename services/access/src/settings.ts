import { DEFAULT_SERVER_URL, Field, text } from '@retinue/contracts';

export class AccessSettings {
  /** Where people reach the gateway, for the links that they are sent. */
  @Field(text({ pattern: { regex: /^https?:\/\/.*[^/]$/, means: 'an http or https URL with no final "/"' } }))
  public_url: string = DEFAULT_SERVER_URL;
  @Field(text()) nats_url!: string;
  @Field(text()) nats_system_credentials!: string;
  @Field(text()) nats_operator_seed!: string;
  @Field(text()) nats_system_seed!: string;
  @Field(text()) nats_account_seed!: string;
}
