import { Client, credentials, Metadata, type ServiceDefinition } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { fieldsOf, type InputOf, type Operation, type OutputOf } from '@retinue/contracts';
import { fromProto, grpcMethodName, grpcServiceName, PROTO_PACKAGE, toProto } from '@retinue/contracts/derive/index';

/** Calls the gateway as an integrator would: from the published `.proto`. */
export class GrpcClient {
  private readonly definition = loadSync('api/retinue.proto', { keepCase: true, longs: Number });
  private readonly client: Client;

  constructor(address: string, tls?: { host: string; certificate: Buffer }) {
    this.client = new Client(address, tls ? credentials.createSsl(tls.certificate) : credentials.createInsecure(), {
      'grpc.enable_http_proxy': 0,
      ...(tls && { 'grpc.ssl_target_name_override': tls.host, 'grpc.default_authority': tls.host }),
    });
  }

  call<Op extends Operation>(operation: Op, input: InputOf<Op>, token?: string): Promise<OutputOf<Op>> {
    return new Promise((resolve, reject) =>
      this.client.makeUnaryRequest(...this.request(operation, input, token), (error, reply) =>
        error ? reject(error) : resolve(fromProto(operation.output, reply!) as OutputOf<Op>),
      ),
    );
  }

  async *stream<Op extends Operation>(operation: Op, input: InputOf<Op>, token?: string): AsyncGenerator<OutputOf<Op>> {
    const stream = this.client.makeServerStreamRequest(...this.request(operation, input, token));
    try {
      for await (const item of stream) yield fromProto(operation.output, item as object) as OutputOf<Op>;
    } finally {
      // Cancelling is reported as an error, which nobody is left to hear.
      stream.on('error', () => undefined).cancel();
    }
  }

  close(): void {
    this.client.close();
  }

  private request(operation: Operation, input: { idempotency_key?: string }, token: string | undefined) {
    const service = this.definition[`${PROTO_PACKAGE}.${grpcServiceName(operation)}`] as ServiceDefinition;
    const { path, requestSerialize, responseDeserialize } = service[grpcMethodName(operation)]!;
    const metadata = new Metadata();
    if (token) metadata.set('authorization', `Bearer ${token}`);
    if (input.idempotency_key && !fieldsOf(operation.input).has('idempotency_key'))
      metadata.set('idempotency-key', encodeURIComponent(input.idempotency_key));
    return [
      path,
      requestSerialize,
      responseDeserialize as (bytes: Buffer) => object,
      toProto(operation.input, input),
      metadata,
    ] as const;
  }
}
