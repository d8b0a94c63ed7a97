import type { FailureReason } from '@retinue/contracts';
import { count, record, type Loose } from '../../loose-json.js';
import type { FailureDetails } from '../turn.js';

/** The values of `codexErrorInfo` that settle a failure's reason. The others leave it to the status and the words. */
const CODES = {
  'agent_error.context_overflow': ['contextWindowExceeded'],
  'agent_error.provider_quota_limit': [
    'usageLimitExceeded',
    'apiKeySpendLimitExceeded',
    'projectSpendLimitExceeded',
    'organizationSpendLimitExceeded',
  ],
  'agent_error.provider_capacity_or_rate_limit': [
    'rateLimitExceeded',
    'flexUnavailable',
    'serverOverloaded',
    'policyCapacityUnavailable',
  ],
  'agent_error.model_not_found_or_unavailable': ['modelNotFound'],
  'agent_error.provider_server_error': ['internalServerError'],
  'agent_error.provider_auth_or_access': ['unauthorized'],
  iteration_limit: ['sessionBudgetExceeded'],
  agent_blocked: ['inferenceHookDenied', 'cyberPolicy', 'bioPolicy', 'misalignmentPolicyViolation', 'tooManyDenials'],
} satisfies Partial<Record<FailureReason, string[]>>;

const REASONS = new Map<unknown, FailureReason>(
  Object.entries(CODES).flatMap(([reason, codes]) => codes.map((code) => [code, reason as FailureReason] as const)),
);

/** A code is a word, or an object that has the provider's status under that word. */
export function detailsOf({ codexErrorInfo: code }: Loose): FailureDetails {
  const status = code === 'badRequest' ? 400 : count(record(Object.values(record(code))[0]).httpStatusCode);
  return { status, reason: REASONS.get(code) };
}
