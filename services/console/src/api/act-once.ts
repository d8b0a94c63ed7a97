/**
 * Every write that the console makes passes through here, so no button has to guard itself. A double click shares one
 * request. A write that adds something, and is made again after its reply was lost, goes under the key that it had.
 */
import type { KeyKeeper, Write } from '@retinue/client/client';
import { isInDoubt, KEEP_KEY_MS, newKey } from '@retinue/client/retries';

const DOUBLE_CLICK_MS = 1_000;

interface Sent {
  key: string;
  adds: boolean;
  reply: Promise<unknown>;
  /** The same write shares this one's reply until then. */
  sharedUntil: number;
}

/** The writes of the latest action, which may have several steps. */
const latest = new Map<string, Sent>();
const inDoubt = new Map<string, { key: string; keptUntil: number }>();

/** Fires `repeat` when a write succeeds under a kept key, and so may have added nothing. */
export const repeats = new EventTarget();

/** Someone who has typed since means it anew, even in the same words. */
addEventListener('input', () => latest.clear(), { capture: true });

let hasClickWritten = false;

/** By its second half, a double click may be over something else, such as the button of the page that its first opened. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail <= 1) hasClickWritten = false;
  if (!hasClickWritten) return;
  event.preventDefault();
  event.stopPropagation();
}
addEventListener('click', ignoreSecondClick, { capture: true });

const identify = ({ method, url, body = '' }: Write): string =>
  `${method} ${url.href} ${typeof body === 'string' ? body : `${body.length} ${checksum(body)}`}`;

const checksum = (bytes: Uint8Array): number => bytes.reduce((sum, byte) => (Math.imul(sum, 31) + byte) | 0, 0);

/** The earlier steps of an action that failed will be made again too. */
function keepKeys(steps: Iterable<[string, Sent]>): void {
  for (const [id, { key, adds }] of steps) if (adds) inDoubt.set(id, { key, keptUntil: Date.now() + KEEP_KEY_MS });
}

export const actOnce: KeyKeeper = (write, send) => {
  const [id, now] = [identify(write), Date.now()];
  hasClickWritten = true;
  // Switching something on, off and on again is three changes, however quick.
  for (const [other, { adds, sharedUntil }] of latest)
    if (sharedUntil < now || (other !== id && !(adds && write.adds))) latest.delete(other);
  const twin = latest.get(id);
  if (twin) return twin.reply;

  const kept = inDoubt.get(id);
  inDoubt.delete(id);
  const key = kept && kept.keptUntil > now ? kept.key : newKey();
  const sent: Sent = { key, adds: write.adds, reply: send(key), sharedUntil: Infinity };
  const steps = [...latest.set(id, sent)];
  sent.reply.then(
    () => {
      sent.sharedUntil = Date.now() + DOUBLE_CLICK_MS;
      if (key === kept?.key) repeats.dispatchEvent(new Event('repeat'));
    },
    (error: unknown) => {
      if (isInDoubt(error)) keepKeys(steps);
      latest.clear();
    },
  );
  return sent.reply;
};
