import { FAILURE_REASONS } from '@retinue/contracts';
import { decideRetry } from './retries.js';

it('retries a task only for faults that may pass', () => {
  const attempts = (reason) => [1, 2, 3].findIndex((attempt) => !decideRetry(reason, attempt)) + 1;
  const retried = FAILURE_REASONS.map((reason) => [reason, attempts(reason)]).filter(([, count]) => count > 1);
  expect(Object.fromEntries(retried)).toEqual({
    runtime_offline: 2,
    runtime_recovery: 2,
    skill_download_failed: 2,
    timeout: 2,
    codex_semantic_inactivity: 2,
    'agent_error.provider_network': 3,
  });
});

it.each([
  ['agent_error.provider_quota_limit', 1, 'free', 'queued'],
  ['agent_error.provider_quota_limit', 1, 'none', undefined],
  ['agent_error.provider_capacity_or_rate_limit', 6, 'free', 'queued'],
  ['agent_error.provider_capacity_or_rate_limit', 7, 'free', undefined],
  ['runtime_offline', 1, 'free', 'queued'],
  ['runtime_offline', 1, 'none', 'deferred'],
  ['runtime_offline', 2, 'gone', 'deferred'],
  ['agent_error.provider_capacity_or_rate_limit', 1, 'gone', 'deferred'],
  ['agent_error.provider_capacity_or_rate_limit', 7, 'gone', undefined],
  ['budget_exceeded', 1, 'free', undefined],
  ['agent_error.context_overflow', 1, 'free', undefined],
])('after %s on attempt %i, with the spare runtime %s, the retry is %s', (reason, attempt, spare, status) => {
  expect(decideRetry(reason, attempt, spare)?.status).toBe(status);
});
