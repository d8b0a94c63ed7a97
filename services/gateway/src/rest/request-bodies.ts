/** A request's body is JSON, unless its contract asks for the bytes as they were sent or takes a file as the body. */
import { Readable } from 'node:stream';
import { isRecord, RetinueError, type Operation, type RawRequest } from '@retinue/contracts';
import { uploadLimitOf } from '@retinue/contracts/derive/index';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { tooLarge } from './problems.js';

export const hasOwnParsers = ({ rawBody, uploads }: Operation): boolean => Boolean(rawBody ?? uploads);

/** Call this on a scope that holds only the operation's route. */
export function addOwnParsers(scope: FastifyInstance, { rawBody }: Operation): void {
  if (!rawBody) {
    scope.addContentTypeParser('application/octet-stream', (_request, stream, parsed) => parsed(null, stream));
    return;
  }
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, bytes, parsed) => parsed(null, bytes));
}

async function* limited(stream: Readable, limit: number): AsyncGenerator<Buffer> {
  let size = 0;
  try {
    // The stream is left open, so that a refusal can still be sent on its connection.
    for await (const chunk of stream.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > limit) throw tooLarge(limit);
      yield chunk;
    }
  } catch (error) {
    throw error instanceof RetinueError ? error : RetinueError.invalid('body', 'must arrive whole');
  } finally {
    stream.resume();
  }
}

/** Returns the file that is the request's body, if it is one. */
export function uploadIn(operation: Operation, { body, headers }: FastifyRequest): AsyncIterable<Buffer> | undefined {
  if (!(body instanceof Readable)) return undefined;
  const limit = uploadLimitOf(operation);
  if (Number(headers['content-length']) > limit) throw tooLarge(limit);
  return limited(body, limit);
}

/** Only the headers that the contract names are passed on, since others may hold credentials. */
export function rawFieldsIn({ rawBody }: Operation, { body, headers }: FastifyRequest): RawRequest | undefined {
  if (!rawBody) return undefined;
  const sent = rawBody.headers.filter((name) => headers[name] !== undefined);
  return {
    body: (body as Buffer | undefined)?.toString('base64') ?? '',
    headers: Object.fromEntries(sent.map((name) => [name, String(headers[name])])),
  };
}

export function jsonFieldsIn({ body = {} }: FastifyRequest): Record<string, unknown> {
  if (body instanceof Readable || Buffer.isBuffer(body)) return {};
  if (!isRecord(body)) throw RetinueError.invalid('body', 'must be a JSON object');
  return body;
}
