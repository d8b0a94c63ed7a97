import { AsyncLocalStorage } from 'node:async_hooks';
import { randomUUID } from 'node:crypto';

const TRACEPARENT = /^00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$/;
const current = new AsyncLocalStorage<string>();

function newTraceparent(): string {
  const id = randomUUID().replaceAll('-', '');
  return `00-${id}-${id.slice(16)}-00`;
}

/** Runs `work` under the caller's W3C trace context, or a new one. */
export const withTrace = <T>(traceparent: unknown, work: () => T): T =>
  current.run(typeof traceparent === 'string' && TRACEPARENT.test(traceparent) ? traceparent : newTraceparent(), work);

export const currentTraceparent = (): string | undefined => current.getStore();
