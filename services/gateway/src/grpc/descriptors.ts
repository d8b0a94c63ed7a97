/**
 * File descriptors for reflection, as protoc would write them. Those from protobuf.js's own `toDescriptor` merge
 * files and leave out imports, so strict clients refuse them.
 */
import protobuf from 'protobufjs';
import descriptor from 'protobufjs/ext/descriptor/index.js';

const camelCase = (name: string): string => name.replaceAll(/_([a-z\d])/g, (_, next: string) => next.toUpperCase());
/** protobuf.js keeps the fields of Google's well-known types in camel case. */
const snakeCase = (name: string): string => name.replaceAll(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
const entryName = ({ name }: protobuf.FieldBase): string => `${name[0]!.toUpperCase()}${camelCase(name.slice(1))}Entry`;

const childrenOf = <Kind>(parent: protobuf.NamespaceBase, kind: new (...args: never[]) => Kind): Kind[] =>
  parent.nestedArray.filter((child) => child instanceof kind) as Kind[];

function typeOf({ type, resolvedType }: Pick<protobuf.Field, 'type' | 'resolvedType'>): object {
  if (!resolvedType) return { type: `TYPE_${type.toUpperCase()}` };
  return {
    type: resolvedType instanceof protobuf.Enum ? 'TYPE_ENUM' : 'TYPE_MESSAGE',
    typeName: resolvedType.fullName,
  };
}

const declare = (name: string, number: number, repeated = false) => ({
  name: snakeCase(name),
  jsonName: camelCase(name),
  number,
  label: repeated ? 'LABEL_REPEATED' : 'LABEL_OPTIONAL',
});

const describeField = (field: protobuf.Field, owner: protobuf.Type): object => ({
  ...declare(field.name, field.id, field.repeated || field.map),
  ...(field.map ? { type: 'TYPE_MESSAGE', typeName: `${owner.fullName}.${entryName(field)}` } : typeOf(field)),
  oneofIndex: field.partOf ? owner.oneofsArray.indexOf(field.partOf) : undefined,
  proto3Optional: field.options?.proto3_optional as boolean | undefined,
});

const describeMapEntry = (field: protobuf.MapField): object => ({
  name: entryName(field),
  field: [
    { ...declare('key', 1), ...typeOf({ type: field.keyType, resolvedType: null }) },
    { ...declare('value', 2), ...typeOf(field) },
  ],
  options: { mapEntry: true },
});

const describeEnum = ({ name, values }: protobuf.Enum): object => ({
  name,
  value: Object.entries(values).map(([label, number]) => ({ name: label, number })),
});

const describeMessage = (message: protobuf.Type): object => ({
  name: message.name,
  field: message.fieldsArray.map((field) => describeField(field, message)),
  nestedType: [
    ...childrenOf(message, protobuf.Type).map(describeMessage),
    ...message.fieldsArray.filter((field) => field instanceof protobuf.MapField).map(describeMapEntry),
  ],
  enumType: childrenOf(message, protobuf.Enum).map(describeEnum),
  oneofDecl: message.oneofsArray.map(({ name }) => ({ name })),
});

const describeService = ({ name, methodsArray }: protobuf.Service): object => ({
  name,
  method: methodsArray.map((method) => ({
    name: method.name,
    inputType: method.resolvedRequestType!.fullName,
    outputType: method.resolvedResponseType!.fullName,
    clientStreaming: method.requestStream,
    serverStreaming: method.responseStream,
  })),
});

/** An encoded `FileDescriptorProto` for a file that declares all that `root` has in this package. */
export function describeFile(name: string, root: protobuf.Root, packageName: string, imports: string[] = []): Buffer {
  const namespace = root.resolveAll().lookup(packageName) as protobuf.Namespace;
  const file = descriptor.FileDescriptorProto.fromObject({
    name,
    package: packageName,
    syntax: 'proto3',
    dependency: imports,
    messageType: childrenOf(namespace, protobuf.Type).map(describeMessage),
    enumType: childrenOf(namespace, protobuf.Enum).map(describeEnum),
    service: childrenOf(namespace, protobuf.Service).map(describeService),
  });
  return Buffer.from(descriptor.FileDescriptorProto.encode(file).finish());
}
