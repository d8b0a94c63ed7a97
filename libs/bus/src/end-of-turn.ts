let ending: Promise<void> | undefined;

/**
 * Resolves once the event loop has read from all its ready sockets. Messages that wait for this leave in one write,
 * and under load those writes are the larger part of a request's cost. An idle process waits for nothing.
 */
export const endOfTurn = (): Promise<void> =>
  (ending ??= new Promise((resolve) => {
    setImmediate(() => {
      ending = undefined;
      resolve();
    });
  }));
