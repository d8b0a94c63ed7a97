import { Keyed } from '../common.js';
import { ERROR_CODES, kindOf, type ErrorCode } from '../errors.js';
import { hasBody, isWorkspaceScoped, pathFields, takesKey, type Operation } from '../operation.js';
import { OPERATIONS } from '../operations.js';
import { rateKindOf } from '../rates.js';
import {
  fieldsOf,
  message,
  nestedMessage,
  withNested,
  type FieldSpec,
  type JsonSchema,
  type MessageClass,
} from '../schema/index.js';
import { VERSION } from '../version.js';
import { bodyLimitOf, inMebibytes, uploadLimitOf } from './limits.js';

const OVERVIEW = [
  'Send a token as `Authorization: Bearer <token>`. Requests with unknown fields are refused; replies may gain fields.',
  'Errors are `application/problem+json`, with a stable `code`. Each operation lists its own. Besides those, an unknown ' +
    'path answers 404 `route_not_found`, and a known path with another method answers 405 `method_not_allowed` with an ' +
    '`Allow` header. Every operation has a rate, and past it answers 429 with `Retry-After`.',
  'A list that has a `next_cursor` goes on: send that value as `cursor`.',
].join('\n\n');

const CALLERS = {
  anyone: 'Needs no token.',
  person: 'Needs a personal token.',
  member: 'For members of the workspace.',
  admin: 'For owners and admins of the workspace.',
};

function fieldSchema({ type, nullable, doc }: FieldSpec, inInput = false): JsonSchema {
  const takesNull = (nullable || inInput) && type.kind !== 'json';
  return { ...(takesNull ? { anyOf: [type.schema, { type: 'null' }] } : type.schema), description: doc };
}

/** Inputs refuse unknown fields. Outputs may gain some, so clients must not. */
function objectSchema(fields: FieldSpec[], isInput: boolean): JsonSchema {
  return {
    type: 'object',
    properties: Object.fromEntries(fields.map((field) => [field.name, fieldSchema(field, isInput && field.optional)])),
    required: fields.filter(({ optional }) => !optional).map(({ name }) => name),
    additionalProperties: isInput ? false : undefined,
  };
}

function errorCodes(operation: Operation): ErrorCode[] {
  const codes: ErrorCode[] = ['invalid_input', 'rate_limited', 'internal', 'unavailable', ...(operation.errors ?? [])];
  if (operation.who !== 'anyone') codes.push('unauthenticated', 'forbidden');
  if (isWorkspaceScoped(operation)) codes.push('workspace_not_found');
  if (pathFields(operation).length > 0) codes.push('route_not_found');
  if (operation.method !== 'GET') codes.push('body_too_large');
  if (takesKey(operation)) codes.push('idempotency_key_reused', 'already_created');
  return [...new Set(codes)];
}

function success({ kind, downloads, output }: Operation): JsonSchema {
  const { schema } = message(output);
  if (kind === 'stream') {
    return {
      description:
        `Server-sent events. An unnamed event's \`data\` is a ${output.name} as JSON. The last event is \`end\`, ` +
        'or `error` with a Problem. If neither came, reconnect with `Last-Event-ID`.',
      // OpenAPI 3.1 has no keyword for the items of a stream.
      content: { 'text/event-stream': { 'x-event-data': schema } },
    };
  }
  if (!downloads) return { description: 'Success.', content: { 'application/json': { schema } } };
  return {
    description:
      'The file itself, under its own media type. With exactly `Accept: application/json`, it comes as JSON.',
    content: { 'application/json': { schema }, '*/*': {} },
  };
}

const FAILURE_HEADERS: Record<string, JsonSchema> = {
  401: { 'WWW-Authenticate': { required: true, schema: { const: 'Bearer' } } },
  429: { 'Retry-After': { description: 'In seconds.', required: true, schema: { type: 'integer' } } },
};

function responses(operation: Operation): JsonSchema {
  const byStatus: Record<number, ErrorCode[]> = {};
  for (const code of errorCodes(operation)) (byStatus[kindOf(code).http] ??= []).push(code);
  const failures = Object.entries(byStatus).map(([status, codes]) => [
    status,
    {
      description: codes.map((code) => `\`${code}\``).join(', '),
      headers: FAILURE_HEADERS[status],
      content: { 'application/problem+json': { schema: { $ref: '#/components/schemas/Problem' } } },
    },
  ]);
  return { [operation.creates ? 201 : 200]: success(operation), ...Object.fromEntries(failures) };
}

function requestBodyOf(operation: Operation, fields: FieldSpec[]): JsonSchema | undefined {
  const { rawBody, uploads } = operation;
  const limit = bodyLimitOf(operation);
  if (rawBody)
    return { description: `Any bytes, at most ${inMebibytes(limit)}.`, 'x-max-bytes': limit, content: { '*/*': {} } };
  if (fields.length === 0) return undefined;
  const orFile = uploads
    ? ` Or the file for \`${uploads}\` itself, of at most ${inMebibytes(uploadLimitOf(operation))}, as ` +
      '`application/octet-stream` and with the other fields in the query.'
    : '';
  return {
    description: `JSON, of at most ${inMebibytes(limit)}.${orFile}`,
    'x-max-bytes': limit,
    required: fields.some(({ optional }) => !optional),
    content: { 'application/json': { schema: objectSchema(fields, true) } },
  };
}

function describe(operation: Operation): JsonSchema {
  const inPath = pathFields(operation);
  const parameters: JsonSchema[] = [];
  const body: FieldSpec[] = [];
  const fields = new Map([...fieldsOf(operation.input), ...(takesKey(operation) ? fieldsOf(Keyed) : [])]);
  for (const field of fields.values()) {
    const { name, doc: description, type, optional } = field;
    const parameter = { name, description, required: !optional, schema: type.schema };
    if (inPath.includes(name)) parameters.push({ ...parameter, in: 'path' });
    else if (name === 'idempotency_key') parameters.push({ ...parameter, name: 'Idempotency-Key', in: 'header' });
    else if (hasBody(operation)) body.push(field);
    else parameters.push({ ...parameter, in: 'query' });
  }
  if (operation.follow) {
    const { cursorField } = operation.follow;
    parameters.push({
      name: 'Last-Event-ID',
      in: 'header',
      description: `The \`id\` of the last event received. It takes the place of \`${cursorField}\`.`,
      schema: fieldsOf(operation.input).get(cursorField)!.type.schema,
    });
  }
  for (const name of operation.rawBody?.headers ?? [])
    parameters.push({ name, in: 'header', schema: { type: 'string' } });
  return {
    operationId: operation.name,
    tags: [operation.group],
    summary: operation.summary,
    description: CALLERS[operation.who] + (operation.runToken ? " A running agent's token may call it." : ''),
    'x-rate': rateKindOf(operation, {}),
    security: operation.who === 'anyone' ? [] : undefined,
    parameters,
    requestBody: requestBodyOf(operation, body),
    responses: responses(operation),
  };
}

const PROBLEM_SCHEMA: JsonSchema = {
  type: 'object',
  required: ['type', 'title', 'status', 'code', 'detail'],
  properties: {
    type: { type: 'string' },
    title: { type: 'string' },
    status: { type: 'integer' },
    code: { type: 'string', enum: Object.keys(ERROR_CODES) },
    detail: { type: 'string' },
    retry_after: { type: 'integer' },
    errors: {
      type: 'array',
      items: { type: 'object', properties: { field: { type: 'string' }, message: { type: 'string' } } },
    },
  },
};

export function openApiDocument(): JsonSchema {
  const paths: Record<string, JsonSchema> = {};
  for (const operation of OPERATIONS)
    (paths[operation.path] ??= {})[operation.method.toLowerCase()] = describe(operation);

  const partsOfInputs = OPERATIONS.flatMap(({ input }) => [...fieldsOf(input).values()])
    .map(({ type }) => nestedMessage(type))
    .filter((part): part is MessageClass => part !== undefined);
  const schemas = withNested([...OPERATIONS.map(({ output }) => output), ...partsOfInputs])
    .toSorted((a, b) => a.name.localeCompare(b.name, 'en'))
    .map((messageClass) => [messageClass.name, objectSchema([...fieldsOf(messageClass).values()], false)]);

  return {
    openapi: '3.1.0',
    info: { title: 'Retinue', version: VERSION, description: OVERVIEW },
    servers: [{ url: '/' }],
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      schemas: { ...Object.fromEntries(schemas), Problem: PROBLEM_SCHEMA },
    },
  };
}
