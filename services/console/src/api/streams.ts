import { isPassing } from './queries';

const RETRY_MS = 1_000;

export const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Keeps a stream open until it ends or the returned function is called. `follow` is called again after an outage, and
 * has to resume. A hidden tab lets go of its stream, as browsers allow one server only six connections.
 */
export function keepFollowing(follow: (signal: AbortSignal) => Promise<void>, onError: (error: Error) => void, isRetried = isPassing): () => void {
  let connection = new AbortController();
  const stop = () => {
    connection.abort();
    document.removeEventListener('visibilitychange', restart);
  };
  async function run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await follow(signal);
        return stop();
      } catch (error) {
        if (signal.aborted) return;
        if (!isRetried(error as Error)) {
          stop();
          return onError(error as Error);
        }
        await pause(RETRY_MS);
      }
    }
  }
  function restart(): void {
    connection.abort();
    connection = new AbortController();
    if (!document.hidden) void run(connection.signal);
  }
  document.addEventListener('visibilitychange', restart);
  restart();
  return stop;
}
