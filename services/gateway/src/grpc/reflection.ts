import type { PackageDefinition } from '@grpc/proto-loader';
import { ReflectionService } from '@grpc/reflection';
import { protoRoot, wellKnownRoot } from '@retinue/contracts/derive/grpc-definition';
import { PROTO_IMPORTS, PROTO_PACKAGE } from '@retinue/contracts/derive/index';
import { protoPath as healthProtoPath } from 'grpc-health-check';
import protobuf from 'protobufjs';
import { describeFile } from './descriptors.js';

/** Describes the API and the health service. Like the `.proto`, it needs no token. */
export function reflectionService(): ReflectionService {
  const fileDescriptorProtos = [
    describeFile('retinue.proto', protoRoot(), PROTO_PACKAGE, PROTO_IMPORTS),
    ...PROTO_IMPORTS.map((file) => describeFile(file, wellKnownRoot([file]), 'google.protobuf')),
    describeFile('grpc/health/v1/health.proto', protobuf.loadSync(healthProtoPath), 'grpc.health.v1'),
  ];
  // The descriptors are all that it reads of a package definition.
  return new ReflectionService({ files: { fileDescriptorProtos } } as unknown as PackageDefinition);
}
