import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { RetinueError } from '@retinue/contracts';
import { asUserError, guardedAgent, reachOf, type Reach, readAllowedNetworks } from '@retinue/fetching';
import type { Agent, Dispatcher } from 'undici';
import { RegistrySettings } from '../settings.js';

/** The limit applies to a whole reply, or to one event of a stream. */
export const MAX_REPLY_BYTES = 16 * 1024 * 1024;
const MAX_REDIRECTS = 5;
const FIELD = 'Its address';

export interface Outgoing {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body?: string;
  signal: AbortSignal;
}

export type Incoming = Dispatcher.ResponseData;

/** Its message is safe to show to anyone: it quotes no URL, and nothing that the server said. */
export const connectionFailed = (message: string): RetinueError => new RetinueError('connection_failed', message);

/** The server could not be reached at all, which may pass. */
export class Unreachable extends RetinueError {
  constructor(message: string) {
    super('connection_failed', message);
  }
}

/** A login in the URL is the caller's to turn into a header. */
function httpUrl(text: string | URL): URL {
  const url = URL.parse(String(text));
  if (!url || !/^https?:$/.test(url.protocol))
    throw connectionFailed('It names an address that is no http or https URL.');
  return url;
}

export const discard = ({ body }: Incoming): void => void body.dump();

export async function* upTo(maxBytes: number, { body }: Incoming): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > maxBytes) throw connectionFailed(`Its reply is over ${maxBytes / 2 ** 20} MiB.`);
    yield chunk;
  }
}

/** Every request that this service makes to the outside goes through the address guard, on connections that are kept. */
@Injectable()
export class Outbound implements OnApplicationShutdown {
  private readonly allowedNetworks: string[];
  private readonly agent: Agent;

  constructor(settings: RegistrySettings) {
    this.allowedNetworks = readAllowedNetworks(settings.fetch_allowed_networks);
    // Each open stream holds a connection, so a limit would leave calls waiting behind them.
    this.agent = guardedAgent(this.allowedNetworks, FIELD, { connections: null, keepAliveTimeout: 30_000 });
  }

  onApplicationShutdown(): Promise<void> {
    return this.agent.destroy();
  }

  reach(url: URL): Promise<Reach> {
    return reachOf(url, this.allowedNetworks);
  }

  /** Follows redirects only within the origin, since the request carries a credential. The signal is its one time limit. */
  async send(outgoing: Outgoing): Promise<Incoming> {
    let { url } = outgoing;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const incoming = await this.sendOnce({ ...outgoing, url });
      const { statusCode: status, headers } = incoming;
      if (status < 300 || status > 399) return incoming;
      discard(incoming);
      const keepsMethod = outgoing.method === 'GET' || status === 307 || status === 308;
      const next = typeof headers.location === 'string' && URL.parse(headers.location, url.href);
      if (!next || !keepsMethod)
        throw connectionFailed(`It answers with a redirect (${status}) that cannot be followed.`);
      if (next.origin !== url.origin)
        throw connectionFailed('It redirects to another origin, to which its credentials are not sent.');
      url = next;
    }
    throw connectionFailed(`It redirects more than ${MAX_REDIRECTS} times.`);
  }

  /** Offers `send` as a `fetch`, for the MCP SDK. */
  fetcher(maxBytes: number, signal: AbortSignal, send = (outgoing: Outgoing) => this.send(outgoing)) {
    return async (url: string | URL, init: RequestInit = {}): Promise<Response> => {
      const incoming = await send({
        url: httpUrl(url),
        method: init.method ?? 'GET',
        headers: Object.fromEntries(new Headers(init.headers)),
        body: (init.body as string | URLSearchParams | undefined)?.toString(),
        signal,
      });
      const { statusCode: status } = incoming;
      const isEmpty = status === 204 || status === 205;
      if (isEmpty) discard(incoming);
      return new Response(isEmpty ? null : ReadableStream.from(upTo(maxBytes, incoming)), {
        status,
        headers: Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]),
      });
    };
  }

  private async sendOnce({ url, method, headers, body, signal }: Outgoing): Promise<Incoming> {
    try {
      return await this.agent.request({
        origin: url.origin,
        path: url.pathname + url.search,
        method,
        headers: { 'user-agent': 'Retinue', ...headers },
        body,
        signal,
        headersTimeout: 0,
        bodyTimeout: 0,
      });
    } catch (error) {
      if (error instanceof RetinueError) throw connectionFailed(`${error.message}.`);
      throw new Unreachable(signal.aborted ? 'It did not answer in time.' : `${asUserError(error, FIELD).message}.`);
    }
  }
}
