import { ValidateIf } from 'class-validator';
import type { FieldType, MessageClass } from './field-types.js';

export interface FieldSpec {
  name: string;
  type: FieldType;
  doc?: string;
  /** May be left out. In an input, null then means the same, unless the field is also nullable. */
  optional: boolean;
  nullable: boolean;
}

const declared = new Map<object, FieldSpec[]>();
const inherited = new Map<MessageClass, Map<string, FieldSpec>>();

function declare(type: FieldType, traits: Pick<FieldSpec, 'optional' | 'nullable' | 'doc'>): PropertyDecorator {
  return (prototype, key) => {
    const name = String(key);
    declared.set(prototype, [...(declared.get(prototype) ?? []), { name, type, ...traits }]);
    if (traits.optional || traits.nullable) {
      ValidateIf((_, value) => value !== undefined && value !== null)(prototype, key);
    }
    for (const rule of type.rules) rule({})(prototype, key);
  };
}

export const Field = (type: FieldType, doc?: string) => declare(type, { optional: false, nullable: false, doc });
export const Optional = (type: FieldType, doc?: string) => declare(type, { optional: true, nullable: false, doc });
export const Nullable = (type: FieldType, doc?: string) => declare(type, { optional: false, nullable: true, doc });
/** An input that keeps its stored value when left out, and is cleared by null. */
export const Clearable = (type: FieldType, doc?: string) => declare(type, { optional: true, nullable: true, doc });

function collect(prototype: object | null): FieldSpec[] {
  return prototype ? [...collect(Reflect.getPrototypeOf(prototype)), ...(declared.get(prototype) ?? [])] : [];
}

/** A class's fields by name, inherited ones first. */
export function fieldsOf(messageClass: MessageClass): Map<string, FieldSpec> {
  let fields = inherited.get(messageClass);
  if (!fields) {
    fields = new Map(collect(messageClass.prototype as object).map((field) => [field.name, field]));
    inherited.set(messageClass, fields);
  }
  return fields;
}

export function nestedMessage(type: FieldType): MessageClass | undefined {
  if (type.kind === 'list') return nestedMessage(type.of);
  return type.kind === 'message' ? type.message : undefined;
}

/** The given classes and all that they contain, each once. */
export function withNested(roots: MessageClass[]): MessageClass[] {
  const found = new Set(roots);
  for (const messageClass of found) {
    for (const { type } of fieldsOf(messageClass).values()) {
      const nested = nestedMessage(type);
      if (nested) found.add(nested);
    }
  }
  return [...found];
}
