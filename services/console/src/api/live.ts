import type { ChangeType } from '@retinue/contracts';
import { hasCode } from '@retinue/contracts/errors';
import type { QueryKey } from '@tanstack/react-query';
import { queryClient } from './queries';
import { api, startOver } from './session';
import { isStaleAfter } from './staleness';
import { keepFollowing, pause } from './streams';

const SHORTEST_REST_MS = 50;
const heard = new Set<ChangeType>();
let isRefreshing = false;

/** One round at a time, with a rest as long as the round took, so that a busy workspace cannot swamp the page. */
async function refreshStale(): Promise<void> {
  if (isRefreshing) return;
  isRefreshing = true;
  while (heard.size > 0) {
    const changes = [...heard];
    heard.clear();
    const started = performance.now();
    const predicate = ({ queryKey: [name] }: { queryKey: QueryKey }) => changes.some((change) => isStaleAfter(name, change));
    // A read that is under way may have missed the change, so it is let finish and then repeated.
    const underWay = queryClient.getQueryCache().findAll({ predicate, fetchStatus: 'fetching' });
    await Promise.allSettled(underWay.map(({ promise }) => Promise.resolve(promise)));
    await queryClient.invalidateQueries({ predicate });
    await pause(Math.max(SHORTEST_REST_MS, performance.now() - started));
  }
  isRefreshing = false;
}

/** Keeps all that the page shows up to date. */
export function followWorkspace(): () => void {
  let since: number | undefined;
  return keepFollowing(
    async (signal) => {
      for await (const { cursor, type } of api.watchWorkspace({ since }, signal)) {
        since = cursor;
        heard.add(type);
        void refreshStale();
      }
    },
    startOver,
    // Only the end of the session or the membership is final, and the first page then explains it.
    (error) => !hasCode(error, 'unauthenticated', 'workspace_not_found'),
  );
}
