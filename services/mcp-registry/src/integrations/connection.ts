import type {
  AuthorizationServerMetadata,
  OAuthClientInformationMixed,
} from '@modelcontextprotocol/sdk/shared/auth.js';
import { vendorAt } from './catalogue.js';

/** An app says who issues an integration's tokens, and what they know Retinue as. */
export interface OAuthApp {
  issuer: string;
  metadata?: AuthorizationServerMetadata;
  client: OAuthClientInformationMixed;
  /** The owner gave the client, so it is used again at the next sign-in. */
  is_own: boolean;
  resource?: string;
  /** The sign-in asked for these scopes, whoever chose them. */
  scope?: string;
}

export interface Grant {
  access_token: string;
  refresh_token?: string;
  /** The token is renewed at this time, in milliseconds since 1970. */
  renew_at?: number;
}

/** A connection holds all that is secret about an integration. One that is not connected has no token and no grant. */
export interface Connection {
  url: string;
  header?: string;
  token?: string;
  app?: OAuthApp;
  scope?: string;
  grant?: Grant;
}

/** This is kept from the start of an OAuth sign-in to its end. */
export interface SignIn {
  app: OAuthApp;
  scope?: string;
  verifier: string;
  redirect_uri: string;
}

export function headersOf({ url, header, token, grant }: Connection): Record<string, string> {
  if (grant) return { authorization: `Bearer ${grant.access_token}` };
  if (header) return { [header]: token! };
  // People paste the header's whole value.
  if (/^\S+ \S/.test(token!)) return { authorization: token! };
  return { authorization: vendorAt(url)?.authorization?.(token!) ?? `Bearer ${token}` };
}

export const isExpiring = ({ grant }: Connection): boolean =>
  grant?.refresh_token !== undefined && (grant.renew_at ?? Infinity) <= Date.now();

/** Returns what is worth keeping for a reconnection. */
export const withoutCredentials = ({ token: _token, grant: _grant, ...kept }: Connection): Connection => kept;
