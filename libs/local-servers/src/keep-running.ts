import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import type { ServerProcess } from './server-process.js';

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 15_000;

export interface Keeping {
  launch: () => Promise<void>;
  say: (line: string) => void;
  signal: AbortSignal;
}

/**
 * Starts a server again each time that it dies, until the signal. It never gives up, since a cause such as a full disk
 * can be mended while the runs go on. The pause grows for as long as the server fails to stay up.
 */
export async function keepRunning(server: ServerProcess, { launch, say, signal }: Keeping): Promise<void> {
  const aborted = once(signal, 'abort').then(() => undefined);
  let pauseMs = FIRST_PAUSE_MS;
  let startedAt = performance.now();
  let failure = await Promise.race([aborted, server.crashed]);
  while (failure !== undefined) {
    say(`${failure} Starting it again.`);
    const stayedUp = performance.now() - startedAt > 2 * LONGEST_PAUSE_MS;
    pauseMs = stayedUp ? FIRST_PAUSE_MS : Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
    await Promise.race([aborted, delay(pauseMs, undefined, { ref: false })]);
    if (signal.aborted) return;
    startedAt = performance.now();
    try {
      await launch();
      say(`${server.name} is running again.`);
      failure = await Promise.race([aborted, server.crashed]);
    } catch (error) {
      failure = (error as Error).message;
      await server.stop();
    }
  }
}
