import { baseUrl, bool, DEFAULT_SERVER_URL, Field, Optional, text } from '@retinue/contracts';

const ISSUER = {
  regex: /^(https:\/\/[\w.-]+|http:\/\/(127\.0\.0\.1|localhost))(:\d+)?(?!.*\/\.well-known\/)(\/[^\s?#]*)?$/i,
  means: "the provider's issuer: an https URL, or an http one on loopback, without /.well-known/…",
};

export class AccessSettings {
  /** People reach the gateway at this address, so the links that they are sent start with it. */
  @Field(baseUrl())
  public_url: string = DEFAULT_SERVER_URL;
  @Field(text()) nats_url!: string;
  @Field(text()) nats_system_credentials!: string;
  @Field(text()) nats_operator_seed!: string;
  @Field(text()) nats_system_seed!: string;
  @Field(text()) nats_account_seed!: string;

  @Optional(text({ pattern: ISSUER })) oidc_issuer?: string;
  @Optional(text()) oidc_client_id?: string;
  @Optional(text()) oidc_client_secret?: string;
  /** The sign-in page calls the provider by this name. */
  @Optional(text({ max: 100, visible: true })) oidc_name?: string;
  @Optional(text()) oidc_extra_scopes?: string;
  @Optional(text()) oidc_allowed_domains?: string;
  /** At these domains, the provider's word on an address is enough without its flag that says it is verified. */
  @Optional(text()) oidc_trusted_domains?: string;
  @Optional(text()) oidc_roles?: string;
  @Field(text()) oidc_groups_claim: string = 'groups';
  @Field(bool()) oidc_allow_passwords: boolean = true;
}
