/** Says who Retinue is to an authorization server, whether it registers there or the server fetches its document. */
import { Controller } from '@nestjs/common';
import { Answers } from '@retinue/bus';
import { describeOAuthClient, OAUTH_CLIENT_PATH, OAUTH_RETURN_PATH } from '@retinue/contracts';
import { RegistrySettings } from '../settings.js';

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export const clientMetadataOf = (publicUrl: string) => ({
  client_name: 'Retinue',
  // An OpenID Connect server may refuse a web application that redirects to loopback.
  application_type: LOOPBACK.test(new URL(publicUrl).hostname) ? 'native' : 'web',
  redirect_uris: [publicUrl + OAUTH_RETURN_PATH],
  grant_types: ['authorization_code', 'refresh_token'],
  response_types: ['code'],
});

/** A client ID metadata document has its own URL as the client's id. */
export const documentUrlOf = (publicUrl: string): string => publicUrl + OAUTH_CLIENT_PATH;

@Controller()
export class OAuthClientController {
  constructor(private readonly settings: RegistrySettings) {}

  @Answers(describeOAuthClient)
  describe() {
    const { public_url } = this.settings;
    return Promise.resolve({
      client_id: documentUrlOf(public_url),
      ...clientMetadataOf(public_url),
      token_endpoint_auth_method: 'none',
    });
  }
}
