import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import {
  PROVIDER_CALLBACK_PATH,
  RetinueError,
  type FinishProviderSignIn,
  type ProviderSignIn,
} from '@retinue/contracts';
import type { Configuration } from 'openid-client';
import { AccessSettings } from '../settings.js';
import { domainOf, identityFrom, refused, speaksOfEmail, type Claims, type Identity } from './claims.js';
import { readDomains, readRoleRules, type RoleRule } from './role-rules.js';

/** A sign-in makes up to three requests within its own deadline. */
const TIMEOUT_SECONDS = 7;
const REDISCOVER_AFTER_MS = 3_600_000;

/** The library is loaded when it is first needed, as many systems have no provider. */
const library = () => import('openid-client');

/** The state and the nonce follow from the verifier that the browser keeps, so no replica has anything to remember. */
const derived = (purpose: 'state' | 'nonce', verifier: string): string =>
  createHash('sha256').update(`${purpose} ${verifier}`).digest('base64url');

/** The operator's OpenID Connect provider is first contacted when someone signs in, so the service boots without it. */
@Injectable()
export class Provider {
  readonly name: string | null;
  readonly rules: RoleRule[];
  private readonly allowedDomains: string[];
  private readonly trustedDomains: string[];
  private readonly redirectUri: string;
  private discovered?: { configuration: Configuration; at: number };

  constructor(
    private readonly settings: AccessSettings,
    private readonly bus: Bus,
  ) {
    const { oidc_issuer, oidc_client_id, oidc_name, oidc_roles = '' } = settings;
    if (!oidc_issuer !== !oidc_client_id) throw new Error('Set both RETINUE_OIDC_ISSUER and RETINUE_OIDC_CLIENT_ID.');
    if (!oidc_issuer && !settings.oidc_allow_passwords)
      throw new Error('With RETINUE_OIDC_ALLOW_PASSWORDS=false, nobody could sign in: set RETINUE_OIDC_ISSUER.');
    this.name = oidc_issuer ? (oidc_name ?? new URL(oidc_issuer).host) : null;
    this.rules = readRoleRules(oidc_roles);
    this.allowedDomains = readDomains('RETINUE_OIDC_ALLOWED_DOMAINS', settings.oidc_allowed_domains);
    this.trustedDomains = readDomains('RETINUE_OIDC_TRUSTED_DOMAINS', settings.oidc_trusted_domains);
    this.redirectUri = settings.public_url + PROVIDER_CALLBACK_PATH;
  }

  async start(): Promise<ProviderSignIn> {
    const [oidc, configuration] = await Promise.all([library(), this.configuration()]);
    const verifier = oidc.randomPKCECodeVerifier();
    const scopes = ['openid', 'email', 'profile', ...(this.settings.oidc_extra_scopes?.match(/[^\s,]+/g) ?? [])];
    const url = oidc.buildAuthorizationUrl(configuration, {
      redirect_uri: this.redirectUri,
      scope: [...new Set(scopes)].join(' '),
      state: derived('state', verifier),
      nonce: derived('nonce', verifier),
      code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    });
    return { url: url.href, verifier };
  }

  async identify({ verifier, query }: FinishProviderSignIn): Promise<Identity> {
    const [oidc, configuration] = await Promise.all([library(), this.configuration()]);
    const answer = Object.assign(new URL(this.redirectUri), { search: query });
    const expectedState = derived('state', verifier);
    if (answer.searchParams.get('state') !== expectedState)
      throw refused('This sign-in was not started in this browser tab. Start again.');
    const explain = (error: unknown): never => {
      if (error instanceof oidc.AuthorizationResponseError || error instanceof oidc.ResponseBodyError) {
        const said = [error.error, error.error_description].filter(Boolean).join(': ');
        throw refused(`${this.name} refused the sign-in (${said.slice(0, 300)}).`);
      }
      throw this.failure(error);
    };

    const checks = { pkceCodeVerifier: verifier, expectedState, expectedNonce: derived('nonce', verifier) };
    const tokens = await oidc.authorizationCodeGrant(configuration, answer, checks).catch(explain);
    const idToken = tokens.claims()!;
    const groupsClaim = this.rules.some(({ kind }) => kind === 'group') ? this.settings.oidc_groups_claim : undefined;
    // The standard lets a provider keep these out of the ID token, as Okta does.
    const isComplete = speaksOfEmail(idToken) && (!groupsClaim || groupsClaim in idToken);
    const more: Claims[] =
      isComplete || !configuration.serverMetadata().userinfo_endpoint
        ? []
        : [await oidc.fetchUserInfo(configuration, tokens.access_token, idToken.sub).catch(explain)];

    const identity = identityFrom([idToken, ...more], { groupsClaim, trustedDomains: this.trustedDomains });
    if (this.allowedDomains.length > 0 && !this.allowedDomains.includes(domainOf(identity.email)))
      throw refused(`Addresses at ${domainOf(identity.email)} cannot sign in here.`);
    return identity;
  }

  private async configuration(): Promise<Configuration> {
    const { oidc_issuer, oidc_client_id, oidc_client_secret } = this.settings;
    if (!oidc_issuer) throw new RetinueError('sign_in_method_off', 'This server has no OpenID Connect provider.');
    if (this.discovered && Date.now() - this.discovered.at < REDISCOVER_AFTER_MS) return this.discovered.configuration;
    const oidc = await library();
    const { proxiedFetch } = await import('@retinue/proxy/dispatcher');
    const issuer = new URL(oidc_issuer);
    // The settings admit plain HTTP only to loopback.
    const options = {
      timeout: TIMEOUT_SECONDS,
      [oidc.customFetch]: proxiedFetch(),
      execute: issuer.protocol === 'http:' ? [oidc.allowInsecureRequests] : [],
    };
    const configuration = await oidc
      .discovery(issuer, oidc_client_id!, oidc_client_secret, undefined, options)
      .catch((error: unknown) => Promise.reject(this.failure(error)));
    // Every organisation in Entra ID could otherwise name its own groups and roles here.
    if (configuration.serverMetadata().issuer.includes('{tenantid}'))
      throw new RetinueError('sign_in_method_off', 'RETINUE_OIDC_ISSUER must name one Entra ID tenant, by its id.');
    this.discovered = { configuration, at: Date.now() };
    return configuration;
  }

  /** Only messages are logged: the library's errors carry the provider's whole reply, tokens included. */
  private failure(error: unknown): RetinueError {
    const reasons: string[] = [];
    for (let cause = error; cause instanceof Error; cause = cause.cause) reasons.push(cause.message);
    this.bus.log.warn({ reasons }, 'the OpenID Connect provider failed');
    return new RetinueError(
      'unavailable',
      `${this.name} could not be reached, or its answer was not valid. The access service's log has the reason.`,
    );
  }
}
