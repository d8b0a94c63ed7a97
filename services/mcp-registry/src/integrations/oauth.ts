import type { OAuthTokens } from '@modelcontextprotocol/sdk/shared/auth.js';
import { Injectable } from '@nestjs/common';
import { isRecord, OAUTH_RETURN_PATH, RetinueError } from '@retinue/contracts';
import { readHttpUrl } from '@retinue/fetching';
import { connectionFailed, discard, Outbound } from '../outbound/outbound.js';
import { RegistrySettings } from '../settings.js';
import type { Connection, Grant, OAuthApp, SignIn } from './connection.js';
import { clientMetadataOf, documentUrlOf } from './oauth-client.controller.js';
import { leastScopes } from './scopes.js';

const MAX_DOCUMENT_BYTES = 2 ** 20;
const SIGN_IN_MS = 20_000;
export const REFRESH_MS = 10_000;
const MAX_EARLY_MS = 60_000;

const sdk = () => import('@modelcontextprotocol/sdk/client/auth.js');

/** The authorization server said no, which trying again will not change. */
export class Refused extends RetinueError {
  constructor(reason: unknown) {
    const isCode = typeof reason === 'string' && /^[a-z_]{1,40}$/.test(reason);
    super('connection_failed', `The service refused the sign-in${isCode ? ` (${reason})` : ''}.`);
  }
}

/** The SDK's errors quote what the server sent, which may be a token. */
const failingAs =
  (message: string) =>
  (error: unknown): never => {
    throw error instanceof RetinueError ? error : connectionFailed(message);
  };

const declared = ({ metadata }: OAuthApp, key: string): unknown =>
  (metadata as Record<string, unknown> | undefined)?.[key];

function grantFrom({ access_token, refresh_token, expires_in }: OAuthTokens): Grant {
  const lifeMs = (expires_in ?? 0) * 1_000;
  // A token is renewed a little early, so that it does not expire on the way.
  const renew_at = lifeMs > 0 ? Date.now() + lifeMs - Math.min(MAX_EARLY_MS, lifeMs / 10) : undefined;
  return { access_token, refresh_token, renew_at };
}

/** Runs MCP's OAuth flow from the SDK's steps. Its `auth()` would keep state in a provider, and replicas share none. */
@Injectable()
export class OAuth {
  constructor(
    private readonly outbound: Outbound,
    private readonly settings: RegistrySettings,
  ) {}

  /** Plain HTTP is for the private networks that the operator has allowed. */
  async assertConfidential(url: URL): Promise<void> {
    if (url.protocol === 'http:' && ['public', 'unknown'].includes(await this.outbound.reach(url)))
      throw connectionFailed('It uses plain HTTP, over which credentials are not sent. Use an https URL.');
  }

  async begin(
    { url, transport }: { url: URL; transport: string },
    wanted: { state: string; scope?: string; client?: OAuthApp['client']; clientIssuer?: string },
  ): Promise<{ signIn: SignIn; authorizationUrl: string }> {
    const { discoverOAuthServerInfo, selectResourceURL, startAuthorization } = await sdk();
    const signal = AbortSignal.timeout(SIGN_IN_MS);
    const fetchFn = this.fetcher(signal);
    const challenge = await this.challengeOf(url, transport, signal);
    const {
      authorizationServerUrl: issuer,
      authorizationServerMetadata: metadata,
      resourceMetadata,
    } = await discoverOAuthServerInfo(url, { resourceMetadataUrl: challenge.resourceMetadataUrl, fetchFn }).catch(
      failingAs('Its OAuth metadata cannot be read.'),
    );
    if (!metadata && !challenge.demandsSignIn)
      throw connectionFailed('It offers no OAuth sign-in. Connect it with a token.');
    await selectResourceURL(url, {} as never, resourceMetadata).catch(
      failingAs('Its OAuth metadata is for another server.'),
    );
    if (wanted.clientIssuer && wanted.clientIssuer !== issuer)
      throw connectionFailed("It has a new authorization server. Give your OAuth app's id again.");

    const offered = {
      challenged: challenge.scope?.split(' '),
      supported: resourceMetadata?.scopes_supported,
      issued: metadata?.scopes_supported,
    };
    const scope = wanted.scope ?? leastScopes(url, offered);
    const redirect_uri = this.settings.public_url + OAUTH_RETURN_PATH;
    const client = wanted.client ?? (await this.introduce({ issuer, metadata }, scope, signal));
    const app = {
      issuer,
      metadata,
      client,
      is_own: wanted.client !== undefined,
      resource: resourceMetadata?.resource,
      scope,
    };
    const { authorizationUrl, codeVerifier: verifier } = await startAuthorization(issuer, {
      metadata,
      clientInformation: client,
      redirectUrl: redirect_uri,
      scope,
      state: wanted.state,
      resource: app.resource,
    }).catch(failingAs('Its sign-in does not offer authorization codes with PKCE.'));
    // A browser is sent there.
    const page = readHttpUrl(authorizationUrl.href, "The service's sign-in page");
    await this.assertConfidential(page);
    return { signIn: { app, scope: wanted.scope, verifier, redirect_uri }, authorizationUrl: page.href };
  }

  async finish({ app, verifier, redirect_uri }: SignIn, returned: URLSearchParams): Promise<Grant> {
    const [code, issuer] = [returned.get('code'), returned.get('iss')];
    // RFC 9207: a code from one authorization server must not be handed to another.
    const namesIssuer = declared(app, 'authorization_response_iss_parameter_supported') === true;
    if (issuer ? issuer !== (app.metadata?.issuer ?? issuer) : namesIssuer)
      throw connectionFailed('The sign-in came back from another authorization server than it was sent to.');
    if (!code) throw new Refused(returned.get('error'));
    const { exchangeAuthorization } = await sdk();
    return exchangeAuthorization(app.issuer, {
      ...this.tokenRequest(app, SIGN_IN_MS),
      authorizationCode: code,
      codeVerifier: verifier,
      redirectUri: redirect_uri,
    }).then(grantFrom, failingAs('The service gave no token for the sign-in.'));
  }

  async refresh(app: OAuthApp, refreshToken: string): Promise<Grant> {
    const { refreshAuthorization } = await sdk();
    return refreshAuthorization(app.issuer, { ...this.tokenRequest(app, REFRESH_MS), refreshToken }).then(
      grantFrom,
      failingAs('Its token could not be renewed just now.'),
    );
  }

  /** Revokes the token as RFC 7009 says, where the service offers that. */
  async revoke({ app, grant }: Connection): Promise<void> {
    const endpoint = app && declared(app, 'revocation_endpoint');
    if (!app || !grant || typeof endpoint !== 'string') return;
    const { client_id, client_secret } = app.client;
    const body = new URLSearchParams({ token: grant.refresh_token ?? grant.access_token, client_id });
    const headers = new Headers({ 'content-type': 'application/x-www-form-urlencoded' });
    const method = (await sdk()).selectClientAuthMethod(
      app.client,
      app.metadata?.token_endpoint_auth_methods_supported ?? [],
    );
    if (method === 'client_secret_basic')
      headers.set('authorization', `Basic ${btoa(`${client_id}:${client_secret}`)}`);
    if (method === 'client_secret_post') body.set('client_secret', client_secret!);
    await this.fetcher(AbortSignal.timeout(REFRESH_MS))(endpoint, { method: 'POST', headers, body });
  }

  /** Makes a request with no credentials, whose refusal says where to sign in. */
  private async challengeOf(url: URL, transport: string, signal: AbortSignal) {
    const incoming = await this.outbound.send({
      url,
      signal,
      headers: { accept: 'application/json, text/event-stream', 'content-type': 'application/json' },
      ...(transport === 'sse'
        ? { method: 'GET' }
        : { method: 'POST', body: '{"jsonrpc":"2.0","id":1,"method":"ping"}' }),
    });
    discard(incoming);
    const headers = { 'www-authenticate': String(incoming.headers['www-authenticate'] ?? '') };
    const challenge = (await sdk()).extractWWWAuthenticateParams(new Response(null, { headers }));
    return { ...challenge, demandsSignIn: incoming.statusCode === 401 };
  }

  /**
   * Registration comes before a client ID metadata document, although MCP prefers the document. The service has to fetch
   * that from Retinue, and nothing here can tell whether a VPN or a firewall will let it.
   */
  private async introduce(
    { issuer, metadata }: Pick<OAuthApp, 'issuer' | 'metadata'>,
    scope: string | undefined,
    signal: AbortSignal,
  ): Promise<OAuthApp['client']> {
    const { public_url } = this.settings;
    const offered = metadata?.token_endpoint_auth_methods_supported ?? [];
    const clientMetadata = {
      ...clientMetadataOf(public_url),
      token_endpoint_auth_method: ['none', 'client_secret_post', 'client_secret_basic'].find((method) =>
        offered.includes(method),
      ),
    };
    const { registerClient } = await sdk();
    return registerClient(issuer, { metadata, clientMetadata, scope, fetchFn: this.fetcher(signal) }).catch(
      (error: unknown) => {
        const takesDocuments = metadata?.client_id_metadata_document_supported === true;
        if (takesDocuments && public_url.startsWith('https:')) return { client_id: documentUrlOf(public_url) };
        const cause = takesDocuments
          ? 'It takes Retinue as an OAuth client only if RETINUE_PUBLIC_URL is an https address that it can reach.'
          : 'It does not register Retinue as an OAuth client.';
        return failingAs(
          `${cause} Connect it with a token, or give the id of an OAuth app of your own that redirects to ` +
            `${public_url}${OAUTH_RETURN_PATH}.`,
        )(error);
      },
    );
  }

  private tokenRequest({ metadata, client, resource }: OAuthApp, timeoutMs: number) {
    const fetch = this.fetcher(AbortSignal.timeout(timeoutMs));
    const fetchFn: typeof fetch = async (url, init) => {
      const response = await fetch(url, init);
      const body: unknown = await response
        .clone()
        .json()
        .catch(() => null);
      const error = isRecord(body) ? body.error : undefined;
      // GitHub refuses with a 200, and Atlassian with a 403. Any other status may pass, and must not cost the sign-in.
      const { ok, status } = response;
      const isFinal = ok
        ? error !== undefined
        : status === 400 || status === 401 || (status === 403 && error === 'invalid_grant');
      if (isFinal && error !== 'temporarily_unavailable' && error !== 'server_error') throw new Refused(error);
      return response;
    };
    return { metadata, clientInformation: client, resource, fetchFn };
  }

  private fetcher(signal: AbortSignal) {
    return this.outbound.fetcher(MAX_DOCUMENT_BYTES, signal, async (outgoing) => {
      await this.assertConfidential(outgoing.url);
      return this.outbound.send(outgoing);
    });
  }
}
