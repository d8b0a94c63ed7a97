import { isRecord } from '@retinue/contracts';
import { RetinueError } from '@retinue/contracts/errors';
import type { Fetched } from './guarded-fetch.js';

export const badUrl = (message: string): RetinueError => RetinueError.invalid('url', message);
export const badToken = (message: string): RetinueError => RetinueError.invalid('github_token', message);

export const isLimited = ({ status, headers }: Fetched): boolean =>
  status === 429 || (status === 403 && (headers.get('x-ratelimit-remaining') === '0' || headers.has('retry-after')));

/** The body of a successful answer from `host`, which is named in the error otherwise. */
export function bodyOf(answer: Fetched, host: string): Buffer {
  const { status, body } = answer;
  if (status >= 200 && status < 300) return body;
  if (isLimited(answer))
    throw badUrl(`cannot be fetched now: ${host} is limiting this server's requests. Try later, or upload the skill`);
  if (status === 404) throw badUrl(`was not found by ${host} (HTTP 404), or is not public`);
  throw badUrl(`was answered with HTTP ${status} by ${host}`);
}

export const unexpectedAnswer = (host: string): RetinueError => badUrl(`got an unexpected answer from ${host}`);

export function jsonOf(answer: Fetched, host: string): Record<string, unknown> {
  const text = bodyOf(answer, host).toString();
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw unexpectedAnswer(host);
  }
  if (!isRecord(value)) throw unexpectedAnswer(host);
  return value;
}
