import { fromJSON, type PackageDefinition } from '@grpc/proto-loader';
import protobuf from 'protobufjs';
import numbers from '../field-numbers.json' with { type: 'json' };
import { protoFile } from './proto.js';

/** The gRPC services, loaded from the same text as the published `.proto`. */
export function grpcDefinition(): PackageDefinition {
  const root = new protobuf.Root();
  for (const file of ['struct', 'timestamp'])
    root.addJSON(protobuf.common.get(`google/protobuf/${file}.proto`)!.nested!);
  protobuf.parse(protoFile(numbers), root, { keepCase: true });
  return fromJSON(root.toJSON(), { keepCase: true, longs: Number });
}
