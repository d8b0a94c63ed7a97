import { once } from 'node:events';
import type {
  ClientRequest,
  IncomingHttpHeaders,
  IncomingMessage,
  OutgoingHttpHeaders,
  ServerResponse,
} from 'node:http';
import type { Duplex, Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Reach, Trust } from './reach.js';

/** These describe one connection, and not the message. */
const HOP_HEADERS = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect)$/;

export const endToEnd = (headers: IncomingHttpHeaders): OutgoingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADERS.test(name)));

/** Sends a request, which ends early if the run stops waiting for its `response`. */
export async function replyTo(
  outgoing: ClientRequest,
  body: Readable | undefined,
  response: ServerResponse,
): Promise<IncomingMessage> {
  // An error after the reply has begun ends the reply's stream too.
  outgoing.on('error', () => undefined);
  response.on('close', () => response.writableFinished || outgoing.destroy());
  if (body) body.pipe(outgoing);
  else outgoing.end();
  return ((await once(outgoing, 'response')) as [IncomingMessage])[0];
}

/** Passes a run's request on, and streams the reply back as it comes. A redirect goes back to the run, unfollowed. */
export async function forward(
  reach: Reach,
  request: IncomingMessage,
  response: ServerResponse,
  url: URL,
  headers = endToEnd(request.headers),
  trust?: Trust,
): Promise<void> {
  const reply = await replyTo(await reach.request(url, request.method!, headers, trust), request, response);
  response.writeHead(reply.statusCode!, endToEnd(reply.headers)).flushHeaders();
  await pipeline(reply, response);
}

/** Joins two connections. Each direction ends by itself, and a break of either side ends both. */
export function splice(inner: Duplex, outer: Duplex): void {
  for (const [from, to] of [
    [inner, outer],
    [outer, inner],
  ] as const) {
    from.on('error', () => to.destroy()).pipe(to);
    from.on('close', () => (from.readableEnded ? to.end(() => to.destroy()) : to.destroy()));
    if (from.destroyed) to.destroy();
  }
}
