import {
  ArrayMaxSize,
  IsArray,
  IsBoolean,
  IsEmail,
  IsIn,
  IsInt,
  IsObject,
  IsString,
  isISO8601,
  isRFC3339,
  isUUID,
  Max,
  Min,
  ValidateBy,
  ValidateNested,
  type ValidationOptions,
} from 'class-validator';
import ms from 'ms';

export type MessageClass<T extends object = object> = new () => T;
export type JsonSchema = Record<string, unknown>;
export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
export type JsonObject = Record<string, Json>;

type Rule = (options: ValidationOptions) => PropertyDecorator;

/** A field's type, said once: its class-validator rules, its JSON Schema, and its kind on the wire. */
export type FieldType = {
  rules: Rule[];
  schema: JsonSchema;
  /** Runs before the rules, on strings. */
  normalise?: (value: string) => unknown;
  /** A `bytes` field holds at most this many. */
  maxBytes?: number;
  /** The text only chooses among things that exist, and is never stored as written. So a run's secrets are not masked in it. */
  isReference?: boolean;
} & (
  | { kind: 'text' | 'time' | 'int' | 'decimal' | 'bool' | 'bytes' | 'json' | 'object' | 'map' }
  | { kind: 'list'; of: FieldType }
  | { kind: 'message'; message: MessageClass }
);

const rule =
  (message: string, holds: (value: unknown) => boolean): Rule =>
  (options) =>
    ValidateBy(
      { name: message, validator: { validate: holds, defaultMessage: () => `$property ${message}` } },
      options,
    );

const textRule = (message: string, holds: (value: string) => boolean): Rule =>
  rule(message, (value) => typeof value === 'string' && holds(value));

/** Postgres can store neither a NUL nor half a surrogate pair. */
const isStorable = (value: string): boolean => !value.includes('\0') && value.isWellFormed();
const NOT_STORABLE = 'must not hold a NUL character or a broken surrogate pair';

export function codePoints(value: string): number {
  let count = 0;
  for (const _ of value) count += 1;
  return count;
}

interface TextOptions {
  min?: number;
  max?: number;
  trim?: boolean;
  /** The text must be one line with a visible character, as a name is. */
  visible?: boolean;
  pattern?: { regex: RegExp; means: string };
}

export function text({ min = 0, max, trim, visible, pattern }: TextOptions = {}): FieldType {
  const rules: Rule[] = [IsString, textRule(NOT_STORABLE, isStorable)];
  if (min > 0) {
    const message = min === 1 ? 'must not be blank' : `must have at least ${min} characters`;
    rules.push(textRule(message, (value) => value.length >= 2 * min || codePoints(value) >= min));
  }
  if (max !== undefined) {
    rules.push(
      textRule(`must have at most ${max} characters`, (value) => value.length <= max || codePoints(value) <= max),
    );
  }
  if (visible)
    rules.push(
      textRule(
        'must be one line of visible text',
        (value) => /[^\s\p{Default_Ignorable_Code_Point}]/u.test(value) && !/\p{Cc}/u.test(value),
      ),
    );
  if (pattern) rules.push(textRule(`must be ${pattern.means}`, (value) => pattern.regex.test(value)));
  return {
    kind: 'text',
    rules,
    schema: { type: 'string', minLength: min || undefined, maxLength: max, pattern: pattern?.regex.source },
    normalise: trim ? (value) => value.trim() : undefined,
  };
}

export const reference = (type: FieldType): FieldType => ({ ...type, isReference: true });

export const baseUrl = (): FieldType =>
  text({ pattern: { regex: /^https?:\/\/.*[^/]$/, means: 'an http or https URL with no final "/"' } });

export const id = (): FieldType => ({
  kind: 'text',
  rules: [textRule('must be a whole id, of 36 characters', (value) => isUUID(value, 'loose'))],
  schema: { type: 'string', format: 'uuid' },
  isReference: true,
  normalise: (value) => value.toLowerCase(),
});

/** An id, or at least its first four characters. */
export const idStart = (): FieldType => ({
  ...text({
    pattern: { regex: /^[\dA-Fa-f]{4}[\dA-Fa-f-]{0,32}$/, means: 'an id, or at least its first 4 characters' },
  }),
  normalise: (value) => value.toLowerCase(),
});

export const email = (): FieldType => ({
  kind: 'text',
  rules: [...text({ max: 254 }).rules, (options) => IsEmail({ require_tld: false }, options)],
  schema: { type: 'string', format: 'email', maxLength: 254 },
  normalise: (value) => value.trim().toLowerCase(),
});

export const oneOf = (values: readonly string[]): FieldType => ({
  kind: 'text',
  rules: [(options) => IsIn(values, options)],
  schema: { type: 'string', enum: values },
  isReference: true,
});

const isTime = (value: string): boolean =>
  isRFC3339(value) && isISO8601(value.toUpperCase(), { strict: true }) && !Number.isNaN(Date.parse(value));

export const time = (): FieldType => ({
  kind: 'time',
  rules: [textRule('must be an RFC 3339 time, such as 2027-01-31T09:00:00Z', isTime)],
  schema: { type: 'string', format: 'date-time' },
});

export const int = ({ min = 0, max = 2 ** 31 - 1 } = {}): FieldType => ({
  kind: 'int',
  rules: [IsInt, (options) => Min(min, options), (options) => Max(max, options)],
  schema: { type: 'integer', minimum: min, maximum: max },
});

export const decimal = ({ min = 0, max = Number.MAX_SAFE_INTEGER } = {}): FieldType => ({
  kind: 'decimal',
  rules: [
    rule(
      `must be a number from ${min} to ${max}`,
      (value) => typeof value === 'number' && value >= min && value <= max,
    ),
  ],
  schema: { type: 'number', minimum: min, maximum: max },
});

/** Milliseconds, written as `500ms`, `30s` or `2h`. Node's timers overflow past 24 days. */
export const duration = ({ min = 0, max = ms('24d') } = {}): FieldType => ({
  kind: 'int',
  rules: [
    rule(
      `must be a duration from ${min === 0 ? '0' : ms(min)} to ${ms(max)}, such as 30s or 2h`,
      (value) => typeof value === 'number' && value >= min && value <= max,
    ),
  ],
  schema: { type: 'integer' },
  normalise: (value) => (/^0$|[a-z]$/i.test(value) ? ms(value as ms.StringValue) : Number.NaN),
});

export const bool = (): FieldType => ({ kind: 'bool', rules: [IsBoolean], schema: { type: 'boolean' } });

/** Base64 in JSON, and bytes in gRPC. */
export const bytes = ({ max = Infinity } = {}): FieldType => ({
  kind: 'bytes',
  maxBytes: max,
  rules: [
    textRule('must be base64', (value) => value.length % 4 === 0 && !/[^A-Za-z0-9+/=]|=[^=]|===/.test(value)),
    textRule(`must be at most ${max / 2 ** 20} MiB`, (value) => Buffer.byteLength(value, 'base64') <= max),
  ],
  schema: { type: 'string', contentEncoding: 'base64', maxLength: max < Infinity ? 4 * Math.ceil(max / 3) : undefined },
});

export const MAX_JSON_DEPTH = 32;

function isStorableJson(value: unknown, depth = 0): boolean {
  if (typeof value === 'string') return isStorable(value);
  if (typeof value !== 'object' || value === null) return true;
  return (
    depth < MAX_JSON_DEPTH &&
    Object.entries(value).every(([key, item]) => isStorable(key) && isStorableJson(item, depth + 1))
  );
}

function jsonRules(maxBytes: number | undefined): Rule[] {
  const rules = [
    rule(`${NOT_STORABLE}, nor nest deeper than ${MAX_JSON_DEPTH} levels`, (value) => isStorableJson(value)),
  ];
  if (maxBytes === undefined) return rules;
  const fits = (value: unknown): boolean => Buffer.byteLength(JSON.stringify(value) ?? '') <= maxBytes;
  return [...rules, rule(`must be at most ${maxBytes / 1024} KiB as JSON`, fits)];
}

/** Any JSON value. */
export const json = ({ maxBytes }: { maxBytes?: number } = {}): FieldType => ({
  kind: 'json',
  rules: jsonRules(maxBytes),
  schema: {},
});

/** A JSON object of any shape. */
export const object = ({ maxBytes }: { maxBytes?: number } = {}): FieldType => ({
  kind: 'object',
  rules: [IsObject, ...jsonRules(maxBytes)],
  schema: { type: 'object' },
});

export const stringMap = ({ maxBytes }: { maxBytes?: number } = {}): FieldType => ({
  kind: 'map',
  rules: [
    IsObject,
    rule('must have only strings as values', (value) =>
      Object.values(value ?? {}).every((item) => typeof item === 'string'),
    ),
    ...jsonRules(maxBytes),
  ],
  schema: { type: 'object', additionalProperties: { type: 'string' } },
});

export const message = (messageClass: MessageClass): FieldType => ({
  kind: 'message',
  message: messageClass,
  rules: [IsObject, ValidateNested],
  schema: { $ref: `#/components/schemas/${messageClass.name}` },
});

export const list = (of: FieldType, { max }: { max?: number } = {}): FieldType => ({
  kind: 'list',
  of,
  rules: [
    IsArray,
    ...(max === undefined ? [] : [(options: ValidationOptions) => ArrayMaxSize(max, options)]),
    ...of.rules.map(
      (itemRule): Rule =>
        (options) =>
          itemRule({ ...options, each: true }),
    ),
  ],
  schema: { type: 'array', items: of.schema, maxItems: max },
});
