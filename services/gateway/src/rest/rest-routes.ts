import { once } from 'node:events';
import { unescape } from 'node:querystring';
import { Readable } from 'node:stream';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { Bus, type StreamedFile } from '@retinue/bus';
import { fromStrings, hasBody, OPERATIONS, RetinueError, takesKey, type Operation } from '@retinue/contracts';
import { bodyLimitOf } from '@retinue/contracts/derive/index';
import { withTrace } from '@retinue/observability';
import type { FastifyInstance, FastifyReply, FastifyRequest, HTTPMethods } from 'fastify';
import { bearerToken, Calls, type Call } from '../calls.js';
import { RateLimiter, type Admission } from '../rate-limiter.js';
import { explain, sendProblem } from './problems.js';
import { addOwnParsers, hasOwnParsers, jsonFieldsIn, rawFieldsIn, uploadIn } from './request-bodies.js';
import { authorizationOf, withSessionCookie } from './sessions.js';

const METHODS: HTTPMethods[] = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS', 'TRACE'];

const fastifyPath = (path: string): string => path.replaceAll(/\{(\w+)\}/g, ':$1');

function readCall(operation: Operation, request: FastifyRequest, admission: Admission): Call {
  const { query, params, headers, ip } = request;
  const body = jsonFieldsIn(request);
  const strings: Record<string, unknown> = { ...(query as object), ...(params as object) };
  const key = headers['idempotency-key'];
  if (typeof key === 'string' && takesKey(operation)) strings.idempotency_key = unescape(key);
  if (operation.follow && headers['last-event-id']) strings[operation.follow.cursorField] = headers['last-event-id'];
  const input = {
    ...(hasBody(operation) ? body : {}),
    ...fromStrings(operation.input, strings),
    ...rawFieldsIn(operation, request),
  };
  return {
    operation,
    input,
    authorization: authorizationOf(request),
    address: ip,
    admission,
    upload: uploadIn(operation, request),
  };
}

/** The file is a user's, so a browser may neither guess at its type nor run anything in it. */
const sendFile = (reply: FastifyReply, { media_type, size, parts }: StreamedFile) =>
  reply
    .type(media_type)
    .headers({
      'content-length': size,
      'x-content-type-options': 'nosniff',
      'content-security-policy': 'sandbox',
      // A file can be replaced under its id, and the right to read it can end.
      'cache-control': 'no-store',
    })
    .send(Readable.from(parts, { objectMode: false }));

/** A route for every operation in the contracts. */
@Injectable()
export class RestRoutes implements OnModuleInit {
  private readonly admissions = new WeakMap<FastifyRequest, Admission>();

  constructor(
    private readonly http: HttpAdapterHost,
    private readonly calls: Calls,
    private readonly bus: Bus,
    private readonly limiter: RateLimiter,
  ) {}

  onModuleInit(): void {
    const fastify = this.http.httpAdapter.getInstance<FastifyInstance>();
    fastify.removeContentTypeParser('text/plain');
    for (const operation of OPERATIONS) {
      if (!hasOwnParsers(operation)) this.addRoute(fastify, operation);
      else {
        void fastify.register((scope, _options, done) => {
          addOwnParsers(scope, operation);
          this.addRoute(scope, operation);
          done();
        });
      }
    }
    for (const path of new Set(OPERATIONS.map((operation) => operation.path))) this.refuseOtherMethods(fastify, path);
  }

  private addRoute(scope: FastifyInstance, operation: Operation): void {
    scope.route({
      method: operation.method,
      url: fastifyPath(operation.path),
      exposeHeadRoute: false,
      bodyLimit: bodyLimitOf(operation),
      onRequest: (request, reply, next) => this.admit(operation, request, reply, next),
      handler: (request, reply) => withTrace(request.headers.traceparent, () => this.answer(operation, request, reply)),
    });
  }

  /** This comes before the body is read, so a refusal costs the same whatever was sent. */
  private admit(operation: Operation, request: FastifyRequest, reply: FastifyReply, next: () => void): void {
    const arrival = {
      operation,
      input: request.query as object,
      token: bearerToken(authorizationOf(request)),
      address: request.ip,
    };
    try {
      this.admissions.set(request, this.limiter.admit(arrival));
    } catch (error) {
      return sendProblem(reply, error, this.bus.log);
    }
    next();
  }

  private async answer(operation: Operation, request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
    const call = readCall(operation, request, this.admissions.get(request)!);
    if (operation.kind === 'stream') return this.stream(call, reply);
    if (operation.downloads && request.headers.accept !== 'application/json')
      return sendFile(reply, await this.calls.download(call));
    const json = await this.calls.invoke(call);
    return reply
      .status(operation.creates ? 201 : 200)
      .header('cache-control', 'no-store')
      .type('application/json; charset=utf-8')
      .send(withSessionCookie(operation, json, reply));
  }

  private refuseOtherMethods(fastify: FastifyInstance, path: string): void {
    const allowed: string[] = OPERATIONS.filter((operation) => operation.path === path).map(({ method }) => method);
    fastify.route({
      method: METHODS.filter((method) => !allowed.includes(method)),
      url: fastifyPath(path),
      handler: (_request, reply) => {
        reply.header('allow', allowed.join(', '));
        throw new RetinueError('method_not_allowed', `This route takes ${allowed.join(', ')}.`);
      },
    });
  }

  /** The first read decides the HTTP status. After it, a failure is an `error` event and the finish an `end` event. */
  private async stream(call: Call, reply: FastifyReply): Promise<void> {
    const { raw: response } = reply;
    const closed = new AbortController();
    response.on('close', () => closed.abort());
    const frame = (item: object): string => {
      const id = call.operation.follow!.cursorOf(item as never);
      return `${id === undefined ? '' : `id: ${id}\n`}data: ${JSON.stringify(item)}\n\n`;
    };
    try {
      for await (const items of this.calls.follow(call, closed.signal)) {
        if (!response.headersSent) {
          reply.hijack();
          response.writeHead(200, {
            'content-type': 'text/event-stream',
            'cache-control': 'no-store',
            'x-accel-buffering': 'no',
            // A stream may end because this gateway is stopping, and a client would then reconnect on a dying connection.
            connection: 'close',
          });
        }
        if (!response.write(items.map(frame).join('') || ':\n\n'))
          await once(response, 'drain', { signal: closed.signal });
      }
      response.end('event: end\ndata: {}\n\n');
    } catch (error) {
      if (!response.headersSent) throw error;
      if (!closed.signal.aborted)
        response.end(`event: error\ndata: ${JSON.stringify(explain(error, this.bus.log).toProblem())}\n\n`);
    }
  }
}
