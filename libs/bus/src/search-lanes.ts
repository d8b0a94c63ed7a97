import { RetinueError, type Actor } from '@retinue/contracts';
import { Lanes } from '@retinue/flow';

const SEARCHES_AT_ONCE = 3;
const PATIENCE_MS = 10_000;
const RETRY_AFTER_SECONDS = 5;

/** A search may read all of a workspace's text. So few run at once, which leaves connections and cores for everything else. */
export const searchLanes = (): Lanes =>
  new Lanes(
    SEARCHES_AT_ONCE,
    PATIENCE_MS,
    () =>
      new RetinueError(
        'rate_limited',
        'Earlier searches are still running. Try again shortly.',
        undefined,
        RETRY_AFTER_SECONDS,
      ),
  );

/** A person's runs share that person's lane. */
export function searcherOf(actor: Actor): string {
  if (actor.kind === 'anonymous') return actor.kind;
  return actor.kind === 'run' ? actor.originator_id : actor.user_id;
}
