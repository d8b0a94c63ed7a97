/** These pure functions say what follows a failure. */
import { MAX_FALLBACKS, type FailureReason, type Obstacle } from '@retinue/contracts';
import { STALL_REASONS } from '@retinue/harnesses';

export const DEFAULT_MAX_ATTEMPTS = 2;

/** This many attempts are enough to try every runtime, and one of them again. */
const MAX_ATTEMPTS_WITH_FALLBACKS = MAX_FALLBACKS + 2;

/** Each reason that is retried has the seconds to wait before each further attempt. */
const RETRY_DELAYS: Partial<Record<FailureReason, number[]>> = {
  runtime_offline: [0],
  runtime_recovery: [0],
  skill_download_failed: [0],
  timeout: [0],
  'agent_error.provider_network': [0, 5],
  ...Object.fromEntries(STALL_REASONS.map((reason) => [reason, [0]])),
};

const COOLDOWN_CAUSES: Partial<Record<FailureReason, Obstacle>> = {
  runtime_offline: 'offline',
  'agent_error.provider_quota_limit': 'out_of_quota',
  'agent_error.provider_capacity_or_rate_limit': 'rate_limited',
};

/** Says what a failure shows about its runtime, if another runtime might do better. */
export const cooldownCauseOf = (reason: FailureReason | null): Obstacle | undefined =>
  reason ? COOLDOWN_CAUSES[reason] : undefined;

export interface Retry {
  /** A deferred task does not expire. It is queued once its delay has passed and its runtime is online. */
  status: 'queued' | 'deferred';
  delay_seconds: number;
  max_attempts: number;
  moves: number;
}

/**
 * @param spare This says whether another of the agent's runtimes could take the work. If one could at pick-up, the run
 * was given up early for its sake, and so is made again even if that one has gone since.
 * @param moves This many earlier attempts gave way to another runtime. They use up no ordinary retry.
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
