import { fieldsOf, isRecord, pathFields, type FieldType, type MessageClass, type Operation } from '@retinue/contracts';
import type { Masker } from '@retinue/secrets';

type Fields = Record<string, unknown>;

/** The input is not validated yet, so a value of the wrong type is left for its service to refuse. */
function maskValue(masker: Masker, type: FieldType, value: unknown): unknown {
  switch (type.kind) {
    case 'text':
      return typeof value === 'string' && !type.isReference ? masker.mask(value) : value;
    case 'list':
      return Array.isArray(value) ? value.map((item) => maskValue(masker, type.of, item)) : value;
    case 'message':
      return isRecord(value) ? maskFields(masker, type.message, value) : value;
    default:
      return value;
  }
}

function maskFields(masker: Masker, messageClass: MessageClass, plain: Fields, spared: string[] = []): Fields {
  const fields = fieldsOf(messageClass);
  return Object.fromEntries(
    Object.entries(plain).map(([name, value]) => {
      const type = spared.includes(name) ? undefined : fields.get(name)?.type;
      return [name, type ? maskValue(masker, type, value) : value];
    }),
  );
}

/**
 * Masks all the text in a call's input. The path's fields and other references are left, because they only choose among
 * what is stored already, and a variable may well hold an issue's key.
 */
export const maskedInput = (masker: Masker, operation: Operation, input: Fields): Fields =>
  maskFields(masker, operation.input, input, pathFields(operation));
