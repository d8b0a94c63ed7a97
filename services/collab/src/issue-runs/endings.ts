import { cut } from '../text.js';
import type { TurnOutcome } from '../turns/turn-outcomes.js';

const MAX_ERROR = 2_000;

export const WITHDRAWN = { withdrawn: 'The issue or comment that asked for this task was deleted.' };

/** Words the note of a run that did not complete. A task whose comment was taken back before it began needs none. */
export function noteOf(task: TurnOutcome, agentName: string, cancelledBy?: string): string | undefined {
  const { status, failure_reason, error } = task;
  if (error === WITHDRAWN.withdrawn) return undefined;
  const ending =
    status === 'cancelled'
      ? `was cancelled${cancelledBy ? ` by ${cancelledBy}` : ''}`
      : `failed (\`${failure_reason}\`)`;
  // The error is indented, so that whatever the tool printed is shown as it is.
  const cause = error ? `\n\n${cut(error, MAX_ERROR).replaceAll(/^/gm, '    ')}` : '';
  return `The run of ${agentName} ${ending}.${cause}`;
}
