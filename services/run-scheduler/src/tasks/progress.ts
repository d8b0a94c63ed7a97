/** How a task moves on, as pure functions. The ledger locks a task, applies one of these, and stores the outcome. */
import {
  canMove,
  isFinal,
  MAX_FALLBACKS,
  type Ended,
  type FailureReason,
  type MessageBody,
  type Receipt,
  type RunReport,
  type TaskStatus,
  type Usage,
} from '@retinue/contracts';
import { cooldownCauseOf } from '../fallbacks/routes.js';

export interface TaskProgress {
  status: TaskStatus;
  holds_slot: boolean;
  records_stored: number;
  message_count: number;
  session_id: string | null;
  warm_token_hash: string | null;
  work_dir: string | null;
  receipt: Receipt | null;
  result: string | null;
  error: string | null;
  failure_reason: FailureReason | null;
  usage: Usage[] | null;
}

export interface Step {
  progress: TaskProgress;
  /** The last of them has `progress.message_count` as its seq. */
  messages?: MessageBody[];
}

/** End states are final: a later ending changes nothing. */
export function end(task: TaskProgress, { status, result, error, failure_reason }: Ended): TaskProgress {
  if (!canMove(task.status, status)) return task;
  const failure = status === 'failed' ? (failure_reason ?? 'agent_error.unknown') : null;
  return { ...task, status, result: result ?? null, error: error ?? null, failure_reason: failure };
}

/** Ends the task and frees its slot. Whatever its machine reports afterwards is rejected. */
export const fenceOff = (task: TaskProgress, ending: Ended): Step => ({
  progress: { ...end(task, ending), holds_slot: false, warm_token_hash: null },
});

/** Takes the records that come next. Repeated ones are passed over, and so is a report that leaves a gap. */
export function applyReport(task: TaskProgress, { offset, records }: Omit<RunReport, 'task_id'>): Step {
  let progress = { ...task };
  const messages: MessageBody[] = [];
  if (offset > task.records_stored) return { progress };

  for (const { started, session_id, message, usage: usedSoFar, ended } of records.slice(task.records_stored - offset)) {
    if (!progress.holds_slot) break;
    progress.records_stored += 1;
    if (started) {
      const { work_dir, ...seenOnMachine } = started;
      progress.work_dir = work_dir;
      if (!started.warm) progress.warm_token_hash = null;
      progress.receipt = progress.receipt && { ...progress.receipt, ...seenOnMachine };
      if (canMove(progress.status, 'running')) progress.status = 'running';
    }
    if (session_id !== undefined) progress.session_id = session_id;
    if (message) progress.message_count = task.message_count + messages.push(message);
    if (usedSoFar) progress.usage = usedSoFar;
    if (ended) {
      const { usage = progress.usage, warm_token_hash = null } = ended;
      progress = { ...fenceOff(progress, ended).progress, usage, warm_token_hash };
    }
  }
  return { progress, messages };
}

export const hasJustEnded = (before: TaskProgress, after: TaskProgress): boolean =>
  !isFinal(before.status) && isFinal(after.status);

export const DEFAULT_MAX_ATTEMPTS = 2;

/** For each reason that is retried, the seconds to wait before each further attempt. */
const RETRY_DELAYS: Partial<Record<FailureReason, number[]>> = {
  runtime_offline: [0],
  runtime_recovery: [0],
  skill_download_failed: [0],
  timeout: [0],
  codex_semantic_inactivity: [0],
  'agent_error.provider_network': [0, 5],
};

export interface Retry {
  /** A deferred task does not expire. It is queued once its delay has passed and its runtime is online. */
  status: 'queued' | 'deferred';
  delay_seconds: number;
  max_attempts: number;
  moves: number;
}

/** Enough to try every runtime, and one of them again. */
const MAX_ATTEMPTS_WITH_FALLBACKS = MAX_FALLBACKS + 2;

/**
 * @param spare Whether another of the agent's runtimes could take the work. If one could at pick-up, the run was given up
 * early for its sake, and so is made again even if that one has gone since.
 * @param moves How many earlier attempts gave way to another runtime. They use up no ordinary retry.
 */
export function decideRetry(
  reason: FailureReason | null,
  attempt: number,
  spare: 'free' | 'gone' | 'none' = 'none',
  moves = 0,
): Retry | undefined {
  if (attempt >= MAX_ATTEMPTS_WITH_FALLBACKS) return undefined;
  if (spare !== 'none' && cooldownCauseOf(reason))
    return {
      status: spare === 'free' ? 'queued' : 'deferred',
      delay_seconds: 0,
      max_attempts: attempt + 1,
      moves: moves + 1,
    };
  const delays = reason ? RETRY_DELAYS[reason] : undefined;
  const delay = delays?.[attempt - moves - 1];
  if (!delays || delay === undefined) return undefined;
  const waits = delay > 0 || reason === 'runtime_offline' || reason === 'runtime_recovery';
  const max_attempts = Math.min(moves + delays.length + 1, MAX_ATTEMPTS_WITH_FALLBACKS);
  return { status: waits ? 'deferred' : 'queued', delay_seconds: delay, max_attempts, moves };
}
