import { lookup } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import { RetinueError } from '@retinue/contracts/errors';
import { proxyDispatcher } from '@retinue/proxy/dispatcher';
import { buildConnector, fetch, type Agent, type Headers, type Response } from 'undici';
import { addressPolicy } from './address-policy.js';
import { mayAskProxyFor } from './reach.js';

const TIMEOUT_MS = 20_000;
const MAX_REDIRECTS = 5;
const MAX_URL_LENGTH = 8192;
const MAX_CONNECTIONS = 16;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

export interface GuardOptions {
  /** Addresses or CIDR ranges that may be reached although they are not public. */
  allowedNetworks: string[];
  /** The timeout covers all requests together. */
  timeoutMs?: number;
}

export interface Fetched {
  status: number;
  headers: Headers;
  /** This is the URL at which the redirects ended. */
  url: URL;
  /** Empty unless the status is 2xx, or `readsRefusal` was set. */
  body: Buffer;
}

interface GetOptions {
  maxBytes: number;
  accept?: string;
  /** This bearer token goes to the URL's own origin, and to no other that it redirects to. */
  token?: string;
  /** Keeps the body of a refusal too. Set it only for a known service, whose words may be shown. */
  readsRefusal?: boolean;
}

export type GuardedGet = (url: string | URL, options: GetOptions) => Promise<Fetched>;

type Pooling = Pick<Agent.Options, 'connections' | 'keepAliveTimeout'>;

/**
 * A dispatcher for undici that checks the very address it connects to, so DNS cannot change its answer in between.
 * A proxy looks the name up for itself, so there the check comes before each request.
 */
export function guardedAgent(allowedNetworks: string[], field: string, pooling: Pooling = {}): Agent {
  const mayReach = addressPolicy(allowedNetworks);
  const refusal = () =>
    RetinueError.invalid(field, "leads to a private or local address, which this server's operator has not allowed");
  const checkedLookup: LookupFunction = (hostname, options, done) =>
    lookup(hostname, { ...options, all: true }, (error, found) => {
      if (error) return done(error, []);
      const reachable = found.filter(({ address }) => mayReach(address));
      const [first] = reachable;
      if (!first) return done(refusal(), []);
      return options.all ? done(null, reachable) : done(null, first.address, first.family);
    });
  const connect = buildConnector({ lookup: checkedLookup });
  const direct: Agent.Options = {
    connections: MAX_CONNECTIONS,
    ...pooling,
    // Node looks up names only, so a literal address is checked here.
    connect: (options, done) =>
      isIP(options.hostname) && !mayReach(options.hostname) ? done(refusal(), null) : connect(options, done),
  };
  return proxyDispatcher(direct, async (origin) => {
    if (!(await mayAskProxyFor(origin, mayReach))) throw refusal();
  });
}

export function readHttpUrl(text: string, field: string, base?: URL): URL {
  const must = base ? 'redirects to something other than' : 'must be';
  if (text.length > MAX_URL_LENGTH)
    throw RetinueError.invalid(field, `${must} a URL of at most ${MAX_URL_LENGTH} characters`);
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw RetinueError.invalid(field, `${must} an http or https URL`);
  if (url.username || url.password) throw RetinueError.invalid(field, `${must} a URL without a user name or password`);
  return url;
}

async function readBody({ body, headers }: Response, maxBytes: number, field: string): Promise<Buffer> {
  const tooLarge = () =>
    RetinueError.invalid(field, `leads to a download of over ${maxBytes.toLocaleString('en')} bytes`);
  if (!headers.has('content-encoding') && Number(headers.get('content-length')) > maxBytes) throw tooLarge();
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > maxBytes) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Only a code is passed on: the messages quote the URL, which may hold a token. */
export function asUserError(error: unknown, field: string): RetinueError {
  const cause = (error as Error).cause ?? error;
  if (cause instanceof RetinueError) return cause;
  const { code, message } = cause as NodeJS.ErrnoException;
  const reason = code ?? (message === 'bad port' ? 'its port is not one for the web' : 'the connection failed');
  return RetinueError.invalid(field, `could not be fetched (${reason})`);
}

/** Lends `use` a GET for users' URLs. Its requests share one deadline, and all stop when `use` ends. */
export async function withGuardedFetch<T>(
  { allowedNetworks, timeoutMs = TIMEOUT_MS }: GuardOptions,
  field: string,
  use: (get: GuardedGet) => Promise<T>,
): Promise<T> {
  const dispatcher = guardedAgent(allowedNetworks, field);
  const signal = AbortSignal.timeout(timeoutMs);

  const follow: GuardedGet = async (start, { maxBytes, accept = '*/*', token, readsRefusal }) => {
    let url = readHttpUrl(String(start), field);
    const { origin } = url;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await fetch(url, {
        dispatcher,
        // A signal of its own, as one signal warns of a leak when a thousand requests listen to it.
        signal: AbortSignal.any([signal]),
        redirect: 'manual',
        headers: {
          accept,
          'user-agent': 'Retinue',
          ...(token && url.origin === origin && { authorization: `Bearer ${token}` }),
        },
      });
      const { status, headers } = response;
      if (response.ok || (readsRefusal && status >= 400))
        return { status, headers, url, body: await readBody(response, maxBytes, field) };
      await response.body?.cancel();
      const location = headers.get('location');
      if (!REDIRECTS.has(status) || !location) return { status, headers, url, body: Buffer.alloc(0) };
      url = readHttpUrl(location, field, url);
    }
    throw RetinueError.invalid(field, `redirects more than ${MAX_REDIRECTS} times`);
  };

  try {
    return await use((url, request) =>
      follow(url, request).catch((error: unknown) => {
        throw signal.aborted
          ? RetinueError.invalid(field, `took more than ${timeoutMs / 1000} s to fetch`)
          : asUserError(error, field);
      }),
    );
  } finally {
    await dispatcher.destroy();
  }
}
