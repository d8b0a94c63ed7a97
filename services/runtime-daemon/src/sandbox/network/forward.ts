import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Reach } from './reach.js';

/** These describe one connection, and not the message. */
const HOP_HEADERS = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect)$/;

export const endToEnd = (headers: IncomingHttpHeaders): OutgoingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADERS.test(name)));

/** Passes a run's request on, and streams the reply back as it comes. A redirect goes back to the run, unfollowed. */
export async function forward(
  reach: Reach,
  request: IncomingMessage,
  response: ServerResponse,
  url: URL,
  headers = endToEnd(request.headers),
): Promise<void> {
  const outgoing = await reach.request(url, request.method!, headers);
  // An error after the reply has begun ends the reply's stream too.
  outgoing.on('error', () => undefined);
  response.on('close', () => response.writableFinished || outgoing.destroy());
  request.pipe(outgoing);
  const [reply] = (await once(outgoing, 'response')) as [IncomingMessage];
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
