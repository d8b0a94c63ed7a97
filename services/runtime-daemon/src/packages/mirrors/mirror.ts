import { isIP } from 'node:net';
import type { SettingsFiles } from '../../toolchains/settings-files.js';

/** What a run sends where its package manager insists on a token. It is worth nothing anywhere. */
export const STAND_IN_TOKEN = 'added-by-the-retinue-daemon';

export interface Credential {
  /** The whole value of the `Authorization` header. */
  authorization: string;
  /** The token or password in it. */
  secret: string;
}

export interface Mirror {
  /** It has no credentials in it, and its path ends with a slash. The credential is good for all that lies beneath. */
  scope: URL;
  credential?: Credential;
  /** The owner's settings turn off the check of its certificate. */
  isUnverified?: boolean;
}

/** Where a run finds what it is told about. */
export interface Places {
  /** The folder in its home that holds programs' settings. */
  config: string;
  /** Gives the address at which the daemon serves a mirror, for a program that cannot be made to trust the daemon. */
  served: (mirror: Mirror) => string;
}

/** What one package manager's settings come to. Nothing but `mirrors` holds a credential. */
export interface Found {
  mirrors: Mirror[];
  /** The settings' own certificate authorities, as PEM text. */
  authorities?: string[];
  homeFiles?: Record<string, string>;
  env?: Record<string, string | undefined>;
}

export type Reader = (files: SettingsFiles, places: Places) => Found;

export const bearer = (token: string): Credential | undefined =>
  token ? { authorization: `Bearer ${token}`, secret: token } : undefined;

/** Some registries take a token as the name, with no password. */
export const basic = (name: string, password: string): Credential | undefined =>
  name || password
    ? { authorization: `Basic ${Buffer.from(`${name}:${password}`).toString('base64')}`, secret: password || name }
    : undefined;

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export interface Address extends Mirror {
  /** As it was written, less its credentials. */
  url: string;
}

/**
 * Parts a web address from the credentials in it. Anything else is no mirror.
 * @param index What to take off the end of the path, where packages lie beside their index and not beneath it.
 */
export function addressOf(text: unknown, index?: RegExp): Address | undefined {
  if (typeof text !== 'string' || !/^https?:\/\/\S+$/i.test(text) || !URL.canParse(text)) return undefined;
  const url = new URL(text);
  // A wildcard in a host's name would be granted as one.
  if (!/^[\w.-]+$/.test(url.hostname) && !isIP(url.hostname.slice(1, -1))) return undefined;
  const credential = basic(decoded(url.username), decoded(url.password));
  const path = url.pathname.replace(/\/*$/, '/');
  const scope = new URL(url.origin + (index ? path.replace(index, '/') : path));
  return { scope, credential, url: url.origin + (url.pathname === '/' && !text.endsWith('/') ? '' : url.pathname) };
}

/** The account's `.netrc`, which is asked only about hosts that are mirrors. */
export function withNetrc<T extends Mirror>(files: SettingsFiles, mirror: T): T {
  if (mirror.credential) return mirror;
  const text = files
    .text(files.variable('NETRC') ?? files.inHome('.netrc'))
    .replaceAll(/^[ \t]*(#.*|macdef .*(\n.+)*)/gm, '');
  const tokens = (text.match(/"(?:[^"\\]|\\.)*"|\S+/g) ?? []).map((token) =>
    token.startsWith('"') ? token.slice(1, -1).replaceAll(/\\(.)/g, '$1') : token,
  );
  const entries: Record<string, string | undefined>[] = [];
  while (tokens.length > 0) {
    const key = tokens.shift()!;
    if (key === 'machine' || key === 'default') entries.push({});
    if (key !== 'default' && entries.length > 0) entries.at(-1)![key] = tokens.shift();
  }
  const { host, hostname } = mirror.scope;
  const { login = '', password = '' } =
    entries.find(({ machine = '' }) => [host, hostname].includes(machine.toLowerCase())) ?? {};
  return { ...mirror, credential: basic(login, password) };
}
