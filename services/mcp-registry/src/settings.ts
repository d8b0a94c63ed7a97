import { baseUrl, DEFAULT_SERVER_URL, Field, text } from '@retinue/contracts';

export class RegistrySettings {
  /** The broker may reach these private addresses or ranges, which are separated by commas. */
  @Field(text()) fetch_allowed_networks: string = '';
  /** People reach the gateway at this address, and a service's sign-in returns to it. */
  @Field(baseUrl())
  public_url: string = DEFAULT_SERVER_URL;
}
