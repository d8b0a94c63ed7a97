import { once } from 'node:events';
import { isIPv6 } from 'node:net';
import { unescape } from 'node:querystring';
import { promisify } from 'node:util';
import {
  Metadata,
  Server,
  ServerCredentials,
  type handleServerStreamingCall,
  type handleUnaryCall,
  type MethodDefinition,
  type ServerUnaryCall,
  type ServerWritableStream,
  type ServiceDefinition,
  type StatusObject,
} from '@grpc/grpc-js';
import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { kindOf, OPERATIONS, RetinueError, takesKey, type Operation } from '@retinue/contracts';
import { grpcDefinition } from '@retinue/contracts/derive/grpc-definition';
import { bodyLimitOf, fromProto, GRPC_SERVICES, grpcMethodName, toProto } from '@retinue/contracts/derive/index';
import { settlesWithin } from '@retinue/flow';
import { withTrace } from '@retinue/observability';
import { bearerToken, Calls, type Call } from '../calls.js';
import { RateLimiter } from '../rate-limiter.js';
import { explain, tooLarge } from '../rest/problems.js';
import { GatewaySettings } from '../settings.js';
import { GrpcHealth } from './health.js';
import { reflectionService } from './reflection.js';

type Incoming = ServerUnaryCall<object, object> | ServerWritableStream<object, object>;

/**
 * The server has one size limit for all methods, so each method's own is checked here. A refusal is passed on as
 * the request, because grpc-js reports whatever a deserializer throws as an internal error.
 */
const limited = (method: MethodDefinition<object, object>, limit: number): MethodDefinition<object, object> => ({
  ...method,
  requestDeserialize(bytes) {
    if (bytes.length > limit) return tooLarge(limit);
    try {
      return method.requestDeserialize(bytes);
    } catch {
      return RetinueError.invalid('request', 'must be a well-formed protobuf message');
    }
  },
});

function readCall(operation: Operation, incoming: Incoming, limiter: RateLimiter): Call {
  const { request, metadata } = incoming;
  const authorization = metadata.get('authorization')[0]?.toString();
  const address = incoming.getPeer().replace(/:\d+$/, '');
  const admission = limiter.admit({ operation, input: request, token: bearerToken(authorization), address });
  if (request instanceof RetinueError) throw request;
  const input = fromProto(operation.input, request);
  const [key] = metadata.get('idempotency-key');
  if (key !== undefined && takesKey(operation)) input.idempotency_key = unescape(key.toString());
  return { operation, input, authorization, address, admission };
}

const traced = (incoming: Incoming, work: () => Promise<void>): void =>
  void withTrace(incoming.metadata.get('traceparent')[0], work);

/** A gRPC method for every operation in the contracts. */
@Injectable()
export class GrpcServer implements BeforeApplicationShutdown {
  private readonly server = new Server({
    'grpc.max_receive_message_length': Math.max(...OPERATIONS.map(bodyLimitOf)),
    'grpc.enable_channelz': 0,
  });

  constructor(
    private readonly calls: Calls,
    private readonly bus: Bus,
    private readonly limiter: RateLimiter,
    private readonly health: GrpcHealth,
    private readonly settings: GatewaySettings,
  ) {}

  /** Returns the port. */
  listen(): Promise<number> {
    const definition = grpcDefinition();
    for (const [service, operations] of GRPC_SERVICES) {
      for (const operation of operations) {
        const name = grpcMethodName(operation);
        this.server.addService(
          { [name]: limited((definition[service] as ServiceDefinition)[name]!, bodyLimitOf(operation)) },
          { [name]: operation.kind === 'stream' ? this.streaming(operation) : this.unary(operation) },
        );
      }
    }
    this.health.addTo(this.server);
    reflectionService().addToServer(this.server);
    const { host, port, grpc_port = port && port + 1 } = this.settings;
    const address = `${isIPv6(host) ? `[${host}]` : host}:${grpc_port}`;
    return promisify(this.server.bindAsync.bind(this.server))(address, ServerCredentials.createInsecure());
  }

  async beforeApplicationShutdown(): Promise<void> {
    await settlesWithin(promisify(this.server.tryShutdown.bind(this.server))(), 5_000);
    this.server.forceShutdown();
  }

  private unary(operation: Operation): handleUnaryCall<object, object> {
    return (incoming, respond) =>
      traced(incoming, async () => {
        try {
          const json = await this.calls.invoke(readCall(operation, incoming, this.limiter));
          respond(null, toProto(operation.output, JSON.parse(json.toString()) as object));
        } catch (error) {
          respond(this.statusOf(error));
        }
      });
  }

  private streaming(operation: Operation): handleServerStreamingCall<object, object> {
    return (stream) =>
      traced(stream, async () => {
        const cancelled = new AbortController();
        stream.on('cancelled', () => cancelled.abort());
        try {
          for await (const items of this.calls.follow(readCall(operation, stream, this.limiter), cancelled.signal)) {
            for (const item of items) stream.write(toProto(operation.output, item));
            if (stream.writableNeedDrain) await once(stream, 'drain', { signal: cancelled.signal });
          }
          stream.end();
        } catch (error) {
          if (!cancelled.signal.aborted) stream.emit('error', this.statusOf(error));
        }
      });
  }

  private statusOf(error: unknown): StatusObject {
    const { code, message, retryAfter } = explain(error, this.bus.log);
    const metadata = new Metadata();
    if (retryAfter !== undefined) {
      metadata.set('retry-after', String(retryAfter));
      // gRPC's own retry policies wait for this long.
      metadata.set('grpc-retry-pushback-ms', String(retryAfter * 1_000));
    }
    metadata.set('retinue-error-code', code);
    return { code: kindOf(code).grpc, details: message, metadata };
  }
}
