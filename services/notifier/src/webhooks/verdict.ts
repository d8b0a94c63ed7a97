const MAX_RETRY_AFTER_MS = 3_600_000;
/** From a first wait of 5 s: 5 min, 30 min, 2 h, 5 h, 10 h, 14 h, 20 h and 24 h. */
const WAITS = [1, 60, 360, 1_440, 3_600, 7_200, 10_080, 14_400, 17_280];
const JITTER = 0.1;
const OVERLOADED = new Set<number | null>([429, 502, 504]);

export interface Answer {
  http_status: number | null;
  /** The error is null for a success. */
  error: string | null;
  retry_after?: string | null;
}

/** `pauseMs` holds back all of the webhook's deliveries. `disable` asks for that, with the reason. */
export type Verdict =
  | { kind: 'delivered' }
  | { kind: 'retry'; waitMs: number; pauseMs: number }
  | { kind: 'failed'; pauseMs?: number; disable?: 'gone' | 'failing' };

/** The header is a number of seconds or an HTTP date. */
function retryAfterMs(header: string): number {
  const wait = /^\d+$/.test(header)
    ? Number(header) * 1_000
    : header.endsWith('GMT')
      ? Date.parse(header) - Date.now()
      : 0;
  return wait > 0 ? Math.min(wait, MAX_RETRY_AFTER_MS) : 0;
}

export function judge(
  { http_status, error, retry_after }: Answer,
  { tries, is_manual }: { tries: number; is_manual: boolean },
  firstRetryMs: number,
): Verdict {
  if (error === null) return { kind: 'delivered' };
  if (http_status === 410) return { kind: 'failed', disable: 'gone' };
  const pauseMs = retryAfterMs(retry_after ?? '') || (OVERLOADED.has(http_status) ? firstRetryMs : 0);
  if (is_manual) return { kind: 'failed', pauseMs };
  const wait = WAITS[tries - 1];
  if (!wait) return { kind: 'failed', disable: 'failing' };
  return {
    kind: 'retry',
    pauseMs,
    waitMs: Math.ceil(Math.max(pauseMs, wait * firstRetryMs) * (1 + JITTER * Math.random())),
  };
}
