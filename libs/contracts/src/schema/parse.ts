import { validateSync, type ValidationError } from 'class-validator';
import { RetinueError, type FieldProblem } from '../errors.js';
import type { FieldType, MessageClass } from './field-types.js';
import { fieldsOf } from './fields.js';

const MAX_PROBLEMS = 10;

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function prepare(type: FieldType, value: unknown, path: string, problems: FieldProblem[]): unknown {
  if (typeof value === 'string') return type.normalise ? type.normalise(value) : value;
  if (type.kind === 'message' && isRecord(value)) return instantiate(type.message, value, `${path}.`, problems);
  if (type.kind !== 'list' || !Array.isArray(value)) return value;
  // An overlong list is refused as a whole, before any work is spent on its items.
  const max = type.schema.maxItems as number | undefined;
  if (max !== undefined && value.length > max) {
    throw RetinueError.invalid(path, `must have at most ${max} items`);
  }
  return value.map((item, index) => prepare(type.of, item, `${path}.${index}`, problems));
}

function instantiate<T extends object>(
  messageClass: MessageClass<T>,
  plain: Record<string, unknown>,
  prefix: string,
  problems: FieldProblem[],
): T {
  const fields = fieldsOf(messageClass);
  const instance = new messageClass() as Record<string, unknown>;
  for (const [name, value] of Object.entries(plain)) {
    const field = fields.get(name);
    if (value === undefined) continue;
    if (!field) problems.push({ field: prefix + name.slice(0, 100), message: 'is not a field of this request' });
    else if (value !== null || field.nullable) instance[name] = prepare(field.type, value, prefix + name, problems);
  }
  return instance as T;
}

function flatten(errors: ValidationError[], prefix = ''): FieldProblem[] {
  return errors.flatMap(({ property, value, constraints = {}, children = [] }) => {
    const field = prefix + property;
    const [failure] = Object.values(constraints);
    if (failure === undefined) return flatten(children, `${field}.`);
    if (value === undefined) return [{ field, message: 'is required' }];
    return [{ field, message: failure.replace(`each value in ${property} `, 'items ').replace(`${property} `, '') }];
  });
}

/** Validates untrusted input. The error names fields and never quotes their values. */
export function parse<T extends object>(messageClass: MessageClass<T>, plain: unknown): T {
  if (!isRecord(plain)) throw RetinueError.invalid('body', 'must be a JSON object');
  const problems: FieldProblem[] = [];
  const instance = instantiate(messageClass, plain, '', problems);
  const errors = validateSync(instance, { stopAtFirstError: true, forbidUnknownValues: false });
  const all = [...problems, ...flatten(errors)];
  if (all.length > 0) throw RetinueError.invalidFields(all.slice(0, MAX_PROBLEMS));
  return instance;
}

/** Gives numbers and booleans that arrived as text (a query string, the environment) their declared type. */
export function fromStrings(messageClass: MessageClass, strings: Record<string, unknown>): Record<string, unknown> {
  const fields = fieldsOf(messageClass);
  const typed = (type: FieldType | undefined, value: unknown): unknown => {
    if (typeof value !== 'string' || type?.normalise) return value;
    if (type?.kind === 'int' && /^-?\d+$/.test(value)) return Number(value);
    if (type?.kind === 'decimal' && /^\d*\.?\d+$/.test(value)) return Number(value);
    if (type?.kind === 'bool' && /^(true|false)$/.test(value)) return value === 'true';
    return value;
  };
  return Object.fromEntries(
    Object.entries(strings).map(([name, value]) => [name, typed(fields.get(name)?.type, value)]),
  );
}

function projectValue(type: FieldType, value: unknown): unknown {
  if (type.kind === 'message') return project(type.message, value as object);
  if (type.kind === 'list') return (value as unknown[]).map((item) => projectValue(type.of, item));
  return value;
}

/** Copies only the declared fields, so a row's other columns cannot leak into a reply. */
export function project<T extends object>(messageClass: MessageClass<T>, source: object): T {
  const view: Record<string, unknown> = {};
  for (const { name, type, nullable } of fieldsOf(messageClass).values()) {
    const value = (source as Record<string, unknown>)[name];
    if (value !== undefined && value !== null) view[name] = projectValue(type, value);
    else if (nullable) view[name] = null;
  }
  return view as T;
}
