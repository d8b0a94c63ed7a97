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

/**
 * Joins the lists that callers give in one turn of the event loop into one call of `read`, which returns a result for
 * each item. It suits a read from another service: unlike with a `Batcher`, a slow call holds up no later one.
 */
export function readTogether<Item, Result>(
  read: (items: Item[]) => Promise<Result[]>,
): (items: Item[]) => Promise<Result[]> {
  let gathering: { items: Item[]; results: Promise<Result[]> } | undefined;
  const readGathered = async (items: Item[]): Promise<Result[]> => {
    await endOfTurn();
    gathering = undefined;
    return read(items);
  };
  return async (own) => {
    const items = gathering?.items ?? [];
    const { results } = (gathering ??= { items, results: readGathered(items) });
    const end = items.push(...own);
    return (await results).slice(end - own.length, end);
  };
}
