/** These pure functions say how a task moves on. The ledger locks a task, applies one of them, and stores the outcome. */
import { canMove, isFinal, type Ended, type MessageBody, type RunReport, type TaskStatus } from '@retinue/contracts';
import { withCalled, withInherited } from './receipts.js';
import type { TaskRow } from './task.entity.js';

export type TaskProgress = Pick<
  TaskRow,
  | 'status'
  | 'holds_slot'
  | 'records_stored'
  | 'message_count'
  | 'session_id'
  | 'warm_token_hash'
  | 'work_dir'
  | 'branch_name'
  | 'receipt'
  | 'result'
  | 'error'
  | 'failure_reason'
  | 'usage'
>;

/** End states are final, so a later ending changes nothing. */
export function end(task: TaskProgress, { status, result, error, failure_reason }: Ended): TaskProgress {
  if (!canMove(task.status, status)) return task;
  const failure = status === 'failed' ? (failure_reason ?? 'agent_error.unknown') : null;
  return { ...task, status, result: result ?? null, error: error ?? null, failure_reason: failure };
}

/** Ends the task and frees its slot. Whatever its machine reports afterwards is rejected. */
export const fenceOff = (task: TaskProgress, ending: Ended): TaskProgress => ({
  ...end(task, ending),
  holds_slot: false,
  warm_token_hash: null,
});

/**
 * Takes the records that come next. Repeated ones are passed over, and so is a report that leaves a gap.
 * The last of the messages that it returns has `progress.message_count` as its seq.
 */
export function applyReport(
  task: TaskProgress,
  { offset, records }: Omit<RunReport, 'task_id'>,
): { progress: TaskProgress; messages: MessageBody[] } {
  let progress = { ...task };
  const messages: MessageBody[] = [];
  if (offset > task.records_stored) return { progress, messages };

  for (const { started, session_id, branch, message, usage: usedSoFar, ended } of records.slice(
    task.records_stored - offset,
  )) {
    if (!progress.holds_slot) break;
    progress.records_stored += 1;
    if (started) {
      const { work_dir, inherited_mcp_servers = [], ...seenOnMachine } = started;
      progress.work_dir = work_dir;
      if (!started.warm) progress.warm_token_hash = null;
      progress.receipt &&= withInherited({ ...progress.receipt, ...seenOnMachine }, inherited_mcp_servers);
      if (canMove(progress.status, 'running')) progress.status = 'running';
    }
    if (session_id !== undefined) progress.session_id = session_id;
    if (branch) progress.branch_name = branch;
    if (message) progress.message_count = task.message_count + messages.push(message);
    if (message?.type === 'tool_use') progress.receipt &&= withCalled(progress.receipt, message.tool ?? '');
    if (usedSoFar) progress.usage = usedSoFar;
    if (ended) {
      const { usage = progress.usage, warm_token_hash = null } = ended;
      progress = { ...fenceOff(progress, ended), usage, warm_token_hash };
    }
  }
  return { progress, messages };
}

/**
 * Lists the statuses that a task enters on its way from `before` to `after`, and throws if the table of transitions
 * forbids one. A short run starts and ends in one report, and so enters two.
 */
export function statusesEntered(before: TaskProgress, after: TaskProgress): TaskStatus[] {
  if (before.status === after.status) return [];
  const ranBriefly = before.status === 'dispatched' && isFinal(after.status) && after.work_dir !== null;
  const entered: TaskStatus[] = ranBriefly ? ['running', after.status] : [after.status];
  for (const [index, to] of entered.entries()) {
    const from = entered[index - 1] ?? before.status;
    if (!canMove(from, to)) throw new Error(`A task cannot go from ${from} to ${to}.`);
  }
  return entered;
}

/** A task that is over has given up its slot and its place in its conversation. */
export const isOver = ({ status, holds_slot }: TaskProgress): boolean => isFinal(status) && !holds_slot;
