/** The daemon's route from a run to its model endpoints, on which a stand-in becomes the key. */
import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { unescape } from 'node:querystring';
import { pipeline } from 'node:stream/promises';
import { endToEnd, replyTo } from '../network/forward.js';
import { Refused, type Reach } from '../network/reach.js';
import type { Route } from '../provisions/provision.js';
import { routePathOf, type HeldEndpoint } from './held-keys.js';
import { KeyFilter } from './key-filter.js';

/** In any other header, or in the URL, an endpoint might quote the key or act on it. */
const KEY_HEADERS = ['authorization', 'x-api-key', 'api-key', 'x-goog-api-key'];
/** A gateway may route by these. */
const REROUTING_HEADERS = /^(forwarded|x-forwarded-.*|x-(original|rewrite)-url|x-http-method(-override)?)$/;

/** Whether a server that decodes the path, once or twice, could find a step upwards in it. */
const climbs = (path: string): boolean => /(^|[/\\])\.\.([/\\;]|$)/.test(unescape(unescape(path)));

function headersFor({ headers }: IncomingMessage, keys: Map<string, string>): OutgoingHttpHeaders {
  const sent = Object.fromEntries(Object.entries(endToEnd(headers)).filter(([name]) => !REROUTING_HEADERS.test(name)));
  for (const name of KEY_HEADERS) {
    const [, scheme = '', standIn = ''] = /^(Bearer +)?(\S+)$/i.exec(String(headers[name] ?? '')) ?? [];
    if (keys.has(standIn)) sent[name] = scheme + keys.get(standIn)!;
  }
  // A key could not be found in a compressed reply.
  return { ...sent, 'accept-encoding': 'identity' };
}

export function modelRoute(reach: Reach, endpoints: HeldEndpoint[]): Route {
  const filter = new KeyFilter(endpoints.flatMap(({ keys }) => [...keys.values()]));
  return async (request, response, target) => {
    const path = target.split('?')[0]!;
    const matching = endpoints.filter(({ base }) => base && `${path}/`.startsWith(`${routePathOf(base)}/`));
    const base = matching[0]?.base;
    if (!base || climbs(path))
      throw new Refused("That is not a model endpoint that the machine's owner has configured.");
    // At this status a tool goes on over plain HTTP at once.
    if (request.headers.upgrade?.toLowerCase() === 'websocket') return void response.writeHead(426).end();

    const url = new URL(base.origin + target.slice(routePathOf(new URL(base.origin)).length));
    const keys = new Map(matching.flatMap((endpoint) => [...endpoint.keys]));
    const reply = await replyTo(
      await reach.request(url, request.method!, headersFor(request, keys)),
      request,
      response,
    );
    if ((reply.headers['content-encoding'] ?? 'identity') !== 'identity') {
      reply.destroy();
      throw new Error(`${base.host} compressed its reply, although it was asked not to.`);
    }
    const headers = Object.entries(endToEnd(reply.headers)).map(([name, value]) => [
      filter.clean(name),
      [value].flat().map((text) => filter.clean(String(text))),
    ]);
    response.writeHead(reply.statusCode!, Object.fromEntries(headers) as OutgoingHttpHeaders).flushHeaders();
    await pipeline(reply, (pieces: AsyncIterable<Buffer>) => filter.stream(pieces), response);
  };
}
