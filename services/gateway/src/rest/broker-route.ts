import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { Bus } from '@retinue/bus';
import {
  BROKER_PATH,
  BROKER_QUIET_MS,
  exchangeSubject,
  MAX_BROKER_REQUEST_BYTES,
  openExchange,
  RetinueError,
  TOKEN_PREFIXES,
  type BrokerPart,
  type BrokerRequest,
} from '@retinue/contracts';
import { failureEvents, isEventStream, isSubscription } from '@retinue/formats/mcp-messages';
import { withTrace } from '@retinue/observability';
import { isUUID } from 'class-validator';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { bearerToken } from '../calls.js';

/** No other header of the tool's leaves, so its run token cannot. */
const PASSED_HEADERS = /^(?:accept|last-event-id|mcp-[\w-]+)$/;
const OWN_HEADERS = { 'cache-control': 'no-store', 'x-accel-buffering': 'no', 'x-content-type-options': 'nosniff' };

type ToolRequest = FastifyRequest<{ Params: { id: string }; Querystring: { endpoint?: unknown }; Body?: string }>;

function readRequest({ method, headers, params, query: { endpoint }, body }: ToolRequest): BrokerRequest {
  const token = bearerToken(headers.authorization);
  if (!token?.startsWith(TOKEN_PREFIXES.run))
    throw new RetinueError('unauthenticated', 'The MCP broker takes only the token of a run.');
  if (!isUUID(params.id)) throw new RetinueError('route_not_found', "The broker's URLs end in a server's id.");
  const passed = Object.entries(headers).filter(([name]) => PASSED_HEADERS.test(name));
  const isMessage = method === 'POST';
  return {
    exchange_id: randomUUID(),
    token,
    server_id: params.id.toLowerCase(),
    method: method as BrokerRequest['method'],
    is_stream: method === 'GET' || (isMessage && isSubscription(body ?? '')),
    headers: {
      ...Object.fromEntries(passed.map(([name, value]) => [name, String(value)])),
      ...(isMessage && { 'content-type': 'application/json' }),
    },
    body: isMessage ? (body ?? '') : undefined,
    endpoint: typeof endpoint === 'string' ? endpoint : undefined,
  };
}

/** A tool takes no notice of a stream that breaks, and would go on waiting. The first line ends any event that was cut. */
const failuresOf = (body: string): string =>
  `\n\n${failureEvents(body, 'The connection to the MCP server broke before it had answered.')}`;

/** Relays tools' MCP requests to the broker in mcp-registry, and its replies back. No credential passes through here. */
@Injectable()
export class BrokerRoute implements OnModuleInit, OnModuleDestroy {
  private readonly streams = new Set<ServerResponse>();

  constructor(
    private readonly http: HttpAdapterHost,
    private readonly bus: Bus,
  ) {}

  onModuleInit(): void {
    // In a scope of its own, where a body stays the text that the tool sent.
    void this.http.httpAdapter.getInstance<FastifyInstance>().register((scope, _options, done) => {
      scope.removeAllContentTypeParsers();
      scope.addContentTypeParser('*', { parseAs: 'string' }, (_request, body, parsed) => parsed(null, body));
      scope.route({
        method: ['GET', 'POST', 'DELETE'],
        url: `${BROKER_PATH}/:id`,
        exposeHeadRoute: false,
        bodyLimit: MAX_BROKER_REQUEST_BYTES,
        handler: (request, reply) =>
          withTrace(request.headers.traceparent, () => this.relay(readRequest(request as ToolRequest), reply)),
      });
      done();
    });
  }

  /** An MCP stream never ends by itself, and would hold up the shutdown. */
  onModuleDestroy(): void {
    for (const response of this.streams) response.destroy();
  }

  private async relay(request: BrokerRequest, reply: FastifyReply): Promise<void> {
    const { raw: response } = reply;
    const subject = exchangeSubject(request.exchange_id);
    const cancel = (): void => {
      if (this.bus.isConnected) this.bus.publish(subject);
    };
    const hungUp = new AbortController();
    response.once('close', () => {
      if (response.writableFinished) return;
      hungUp.abort();
      cancel();
    });
    if (request.is_stream) this.streams.add(response);
    let part: BrokerPart = {};
    let hasEvents = false;
    let isResumable = false;
    try {
      part = await this.bus.command(openExchange, request);
      while (!hungUp.signal.aborted) {
        hasEvents ||= isEventStream(part.head?.headers ?? {});
        if (part.head) reply.hijack().raw.writeHead(part.head.status, { ...part.head.headers, ...OWN_HEADERS });
        if (part.end === 'whole') return void response.end(part.text);
        if (part.end) break;
        isResumable ||= part.is_resumable === true;
        // Only a stream is ever quiet after its head. A comment keeps proxies from closing it.
        if (response.headersSent && !response.write(part.text ?? ':\n\n'))
          await once(response, 'drain', { signal: hungUp.signal });
        part = await this.nextPart(subject);
      }
    } catch (error) {
      if (!response.headersSent) throw error;
    } finally {
      this.streams.delete(response);
      if (!part.end) cancel();
    }
    reply.hijack();
    // A tool subscribes again when the connection drops, but not after an error.
    if (request.body && hasEvents && !isResumable && !request.is_stream) response.end(failuresOf(request.body));
    else response.destroy();
  }

  private async nextPart(subject: string): Promise<BrokerPart> {
    try {
      return (await this.bus.connection.request(subject, undefined, { timeout: 3 * BROKER_QUIET_MS })).json();
    } catch {
      throw new RetinueError('unavailable', 'The MCP broker stopped while the request was under way.');
    }
  }
}
