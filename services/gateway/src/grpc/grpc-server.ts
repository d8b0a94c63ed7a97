import { once } from 'node:events';
import { isIPv6 } from 'node:net';
import { promisify } from 'node:util';
import {
  Metadata,
  Server,
  ServerCredentials,
  type handleServerStreamingCall,
  type handleUnaryCall,
  type ServerUnaryCall,
  type ServerWritableStream,
  type ServiceDefinition,
  type StatusObject,
} from '@grpc/grpc-js';
import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import { kindOf, OPERATIONS, type Operation } from '@retinue/contracts';
import { grpcDefinition } from '@retinue/contracts/derive/grpc-definition';
import { fromProto, grpcMethodName, grpcServiceName, PROTO_PACKAGE, toProto } from '@retinue/contracts/derive/index';
import { settlesWithin } from '@retinue/flow';
import { withTrace } from '@retinue/observability';
import { Calls, type Call } from '../calls.js';
import { explain } from '../rest/problems.js';
import { GatewaySettings, MAX_BODY_BYTES } from '../settings.js';

type Incoming = ServerUnaryCall<object, object> | ServerWritableStream<object, object>;

const readCall = (operation: Operation, incoming: Incoming): Call => ({
  operation,
  input: fromProto(operation.input, incoming.request),
  authorization: incoming.metadata.get('authorization')[0]?.toString(),
  address: incoming.getPeer().replace(/:\d+$/, ''),
});

const traced = (incoming: Incoming, work: () => Promise<void>): void =>
  void withTrace(incoming.metadata.get('traceparent')[0], work);

/** A gRPC method for every operation in the contracts. */
@Injectable()
export class GrpcServer implements BeforeApplicationShutdown {
  private readonly server = new Server({
    'grpc.max_receive_message_length': Math.max(...OPERATIONS.map(({ maxBodyBytes = MAX_BODY_BYTES }) => maxBodyBytes)),
    'grpc.enable_channelz': 0,
  });

  constructor(
    private readonly calls: Calls,
    private readonly bus: Bus,
    private readonly settings: GatewaySettings,
  ) {}

  /** Returns the port. */
  listen(): Promise<number> {
    const definition = grpcDefinition();
    for (const group of new Set(OPERATIONS.map((operation) => operation.group))) {
      const methods = OPERATIONS.filter((operation) => operation.group === group).map((operation) => [
        grpcMethodName(operation),
        operation.kind === 'stream' ? this.streaming(operation) : this.unary(operation),
      ]);
      this.server.addService(
        definition[`${PROTO_PACKAGE}.${grpcServiceName({ group })}`] as ServiceDefinition,
        Object.fromEntries(methods),
      );
    }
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
          respond(null, toProto(operation.output, await this.calls.invoke(readCall(operation, incoming))));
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
          for await (const items of this.calls.follow(readCall(operation, stream), cancelled.signal)) {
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
    const { code, message } = explain(error, this.bus.log);
    const metadata = new Metadata();
    metadata.set('retinue-error-code', code);
    return { code: kindOf(code).grpc, details: message, metadata };
  }
}
