import { unescape } from 'node:querystring';
import type { McpServerConfig } from '@retinue/contracts';
import { printedForms, secretsIn, secretsInUrl, tellingSecrets, tokenLikeIn } from '@retinue/secrets';
import { connectionFailed, discard, Outbound, type Incoming, type Outgoing } from './outbound.js';

/** Masking a shorter value would garble replies. */
const MIN_SECRET_LENGTH = 8;

/** An upstream is a remote MCP server, with what proves that a request may use it. */
export interface Upstream {
  url: URL;
  transport: string;
  /** Adds the credentials. A 401 is thrown, since a tool that saw one would start a sign-in of its own. */
  send(outgoing: Outgoing): Promise<Incoming>;
  /** These credentials have been sent, and a reply must not carry them back in any way that they may be printed. */
  secrets: Set<string>;
}

const lowerCased = (headers: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));

/** A header of any name may hold a token, unless the name says it is an id, which results need. */
const looksLikeToken = ([name, value]: [string, string]): boolean =>
  !/id$/i.test(name) && tokenLikeIn(value).length > 0;

/** Sends a request with its credentials, and adds them to `secrets`. Returns nothing if the server refuses them. */
export async function sendSigned(
  outbound: Outbound,
  headers: Record<string, string>,
  outgoing: Outgoing,
  secrets: Set<string>,
  token = '',
): Promise<Incoming | undefined> {
  const { href, username, password, pathname, search } = outgoing.url;
  const found = [
    ...tellingSecrets(Object.entries(headers)),
    ...secretsIn(Object.fromEntries(Object.entries(headers).filter(looksLikeToken))),
    ...secretsInUrl(href),
    // These are masked whole, as error pages quote them. The part that looks like a token may be an id, which results need.
    ...[pathname, search].filter((part) => tokenLikeIn(part).length > 0),
    token,
  ];
  const login = (username || password) && Buffer.from(unescape(`${username}:${password}`)).toString('base64');
  for (const secret of [...found, login])
    if (secret.length >= MIN_SECRET_LENGTH) for (const form of printedForms(secret)) secrets.add(form);
  const incoming = await outbound.send({
    ...outgoing,
    headers: { ...(login && { authorization: `Basic ${login}` }), ...lowerCased(headers), ...outgoing.headers },
  });
  if (incoming.statusCode !== 401) return incoming;
  discard(incoming);
  return undefined;
}

export function withFixedCredentials(
  outbound: Outbound,
  { url, headers = {} }: Pick<McpServerConfig, 'url' | 'headers'>,
  transport: string,
): Upstream {
  const secrets = new Set<string>();
  const send = async (outgoing: Outgoing) => {
    const incoming = await sendSigned(outbound, headers, outgoing, secrets);
    if (!incoming) throw connectionFailed('It refused its credentials (401).');
    return incoming;
  };
  return { url: new URL(url!), transport, secrets, send };
}
