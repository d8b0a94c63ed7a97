import { CLOSED_STATUSES, RetinueError, type Issue, type IssueSettings } from '@retinue/contracts';
import type { Target } from '../triggers/planner.js';

export type Assignment = Pick<Issue, 'assignee_type' | 'assignee_id'>;
type AssignmentAndStatus = Assignment & Pick<Issue, 'status'>;

/** Returns nothing when the request leaves the assignee alone. */
export function requestedAssignment({ assignee_type, assignee_id }: IssueSettings): Assignment | undefined {
  if (!assignee_type && !assignee_id) return undefined;
  if (!assignee_type) throw RetinueError.invalid('assignee_type', 'is required with assignee_id');
  if (assignee_type === 'none') {
    if (assignee_id) throw RetinueError.invalid('assignee_id', 'must be left out when assignee_type is none');
    return { assignee_type: null, assignee_id: null };
  }
  if (!assignee_id) throw RetinueError.invalid('assignee_id', 'is required with assignee_type');
  return { assignee_type, assignee_id };
}

/** Returns the assignee, if it is one that can be run. */
export const targetOf = ({ assignee_type: type, assignee_id: id }: Assignment): Target | undefined =>
  id && (type === 'agent' || type === 'squad') ? { type, id } : undefined;

export const isReassigned = (before: Assignment | undefined, after: Assignment): boolean =>
  before?.assignee_id !== after.assignee_id || before.assignee_type !== after.assignee_type;

/** A new issue has no `before`. */
export function startsRun(before: AssignmentAndStatus | undefined, after: AssignmentAndStatus): boolean {
  if (!targetOf(after) || after.status === 'backlog') return false;
  return isReassigned(before, after) || (before?.status === 'backlog' && !CLOSED_STATUSES.includes(after.status));
}
