import { hasCode, isRefusal } from '@retinue/contracts/errors';
import { NetworkError } from './transport.js';

const PAUSES_AFTER_LOSS_MS = [200, 1_000];
const WAIT_FOR_RATE_MS = 120_000;

/** The console and the CLI keep the key of a write that got no reply for this long. */
export const KEEP_KEY_MS = 15 * 60_000;

export interface Patience {
  /** A call whose reply was lost is sent again only within this time. Zero is for a call that has no idempotency key. */
  resendWithinMs: number;
  signal?: AbortSignal;
  onThrottled?: (seconds: number) => void;
}

/** Browsers offer `randomUUID` only over HTTPS. */
export const newKey = (): string =>
  Array.from(crypto.getRandomValues(new Uint32Array(4)), (word) => word.toString(16).padStart(8, '0')).join('');

/** Whether a write that failed with this may still have acted, at this try or at an earlier one. */
export const isInDoubt = (error: unknown): boolean =>
  !isRefusal(error) || hasCode(error, 'rate_limited', 'unauthenticated');

export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener('abort', end);
  });
}

/** Sends a request again after the wait that a 429 asks for, and after a lost reply. */
export async function withRetries<Reply>(send: () => Promise<Reply>, patience: Patience): Promise<Reply> {
  const { resendWithinMs, signal, onThrottled } = patience;
  const startedAt = Date.now();
  const pausesLeft = [...PAUSES_AFTER_LOSS_MS];
  for (;;) {
    try {
      return await send();
    } catch (error) {
      const elapsedMs = Date.now() - startedAt;
      const isLost = error instanceof NetworkError || hasCode(error, 'unavailable');
      let pauseMs = isLost && elapsedMs < resendWithinMs ? pausesLeft.shift() : undefined;
      if (hasCode(error, 'rate_limited') && elapsedMs < WAIT_FOR_RATE_MS) {
        const { retryAfter = 1 } = error;
        onThrottled?.(retryAfter);
        pauseMs = retryAfter * 1_000;
      }
      if (pauseMs === undefined || signal?.aborted) throw error;
      await pause(pauseMs, signal);
    }
  }
}
