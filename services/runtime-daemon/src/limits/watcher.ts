/** The thread that samples every sandbox, and tells the daemon which one to end. */
import { setTimeout as delay } from 'node:timers/promises';
import { parentPort, workerData } from 'node:worker_threads';
import { DiskGuard } from './disk-guard.js';
import { UsageGuard } from './usage-guard.js';
import type { FromWatcher, ToWatcher, WatcherSettings } from './watch.js';
import { Watched } from './watched.js';

const daemon = parentPort!;
const settings = workerData as WatcherSettings;
const sandboxes = new Map<number, Watched>();
const waiting: (() => void)[] = [];

daemon.on('message', (message: ToWatcher) => {
  if ('release' in message) {
    sandboxes.get(message.release)?.release();
    sandboxes.delete(message.release);
    return;
  }
  const { id } = message.watch;
  sandboxes.set(
    id,
    new Watched(message.watch, (breach) => daemon.postMessage({ id, breach } satisfies FromWatcher, [])),
  );
  for (const wake of waiting.splice(0)) wake();
});

/** A sample returns how long to wait for the next. With no sandbox there is none. */
async function keepSampling(guard: DiskGuard | UsageGuard): Promise<never> {
  for (;;) {
    const waitMs = await guard.sample([...sandboxes.values()]);
    await (sandboxes.size > 0 ? delay(waitMs) : new Promise<void>((wake) => waiting.push(wake)));
  }
}

await Promise.all([new UsageGuard(settings), new DiskGuard(settings.reserveMb)].map(keepSampling));
