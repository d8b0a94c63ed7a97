import { RetinueError } from '@retinue/contracts';
import { VERSION } from '@retinue/contracts/version';
import { Webhook } from 'standardwebhooks';
import { fetch, type Dispatcher } from 'undici';
import type { Answer } from './verdict.js';

interface Message {
  url: string;
  id: string;
  body: string;
  secrets: string[];
}

/** Only a code is passed on: the messages quote the URL, which may hold a token. */
function reasonOf(error: Error, timeoutMs: number): string {
  if (error.name === 'TimeoutError') return `No answer within ${timeoutMs / 1_000} s.`;
  const cause = (error.cause ?? error) as NodeJS.ErrnoException;
  if (cause instanceof RetinueError) return `The ${cause.message}.`;
  if (cause.message === 'bad port') return 'Its port is not one for the web.';
  return `The connection failed${cause.code ? ` (${cause.code})` : ''}.`;
}

/** Posts one signed request. The answer's body is never read. */
export async function post(
  { url, id, body, secrets }: Message,
  dispatcher: Dispatcher,
  timeoutMs: number,
): Promise<Answer> {
  const now = new Date();
  const headers = {
    'content-type': 'application/json',
    'user-agent': `Retinue/${VERSION}`,
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1_000)),
    'webhook-signature': secrets.map((secret) => new Webhook(secret).sign(id, now, body)).join(' '),
  };
  try {
    const signal = AbortSignal.timeout(timeoutMs);
    const response = await fetch(url, { method: 'POST', headers, body, dispatcher, signal, redirect: 'manual' });
    const { ok, status } = response;
    // A body that breaks off changes nothing: the status has been given.
    await response.body?.cancel().catch(() => undefined);
    const advice = status >= 300 && status < 400 ? ' Redirects are not followed.' : '';
    return {
      http_status: status,
      error: ok ? null : `It answered HTTP ${status}.${advice}`,
      retry_after: response.headers.get('retry-after'),
    };
  } catch (error) {
    return { http_status: null, error: reasonOf(error as Error, timeoutMs) };
  }
}
