import type { IssueComment, IssueRun } from '@retinue/contracts';
import { isFinal } from '@retinue/contracts/task-states';
import { useState } from 'react';
import { useMe } from '../api';

/**
 * The row of an issue that arrived last: a comment written since the page opened, or the runs that are under way. Both
 * lists come newest first.
 */
export function useNews(comments: IssueComment[] | undefined, runs: IssueRun[] | undefined, posted?: IssueComment) {
  const me = useMe();
  const [newest] = comments ?? [];
  const [knownUntil, setKnownUntil] = useState<number>();
  const timeOf = (row?: { created_at: string }): number => (row ? Date.parse(row.created_at) : 0);
  if (comments && knownUntil === undefined) setKnownUntil(timeOf(newest));

  const comment = timeOf(newest) > (knownUntil ?? Infinity) ? newest : undefined;
  const run = runs?.find(({ status }) => !isFinal(status));
  if (run && timeOf(run) >= timeOf(comment)) return { key: 'runs', isOwn: run.originator_id === me.id };
  return comment && { key: comment.id, isOwn: comment.id === posted?.id };
}
