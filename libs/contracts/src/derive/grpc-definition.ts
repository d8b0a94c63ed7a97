import { fromJSON, type PackageDefinition } from '@grpc/proto-loader';
import protobuf from 'protobufjs';
import numbers from '../field-numbers.json' with { type: 'json' };
import { PROTO_IMPORTS, protoFile } from './proto.js';

export function wellKnownRoot(files: string[]): protobuf.Root {
  const root = new protobuf.Root();
  for (const file of files) root.addJSON(protobuf.common.get(file)!.nested!);
  return root;
}

/** Parsed from the same text as the published `.proto`. */
export const protoRoot = (): protobuf.Root =>
  protobuf.parse(protoFile(numbers), wellKnownRoot(PROTO_IMPORTS), { keepCase: true }).root;

export const grpcDefinition = (): PackageDefinition =>
  fromJSON(protoRoot().toJSON(), { keepCase: true, longs: Number });
