import { adviceFor, classifyFailure } from './failures.js';

it.each([
  ['Failed to authenticate.', 401, 'agent_error.provider_auth_or_access'],
  ['Not logged in · Please run /login', 0, 'agent_error.provider_auth_or_access'],
  ["You've hit your limit", 429, 'agent_error.provider_quota_limit'],
  ['Rate limit: 30,000 tokens per minute is your limit', 0, 'agent_error.provider_capacity_or_rate_limit'],
  ['Prompt is too long', 400, 'agent_error.context_overflow'],
  ['messages.3: content must not be empty', 400, 'api_invalid_request'],
  [
    '400 {"error":{"type":"invalid_request_error","message":"Your credit balance is too low to access the API."}}',
    400,
    'agent_error.provider_quota_limit',
  ],
  ['API Error: 503', 0, 'agent_error.provider_server_error'],
  ['Unable to connect to API (ECONNREFUSED)', 0, 'agent_error.provider_network'],
  ['Selected model is at capacity. Please try a different model.', 0, 'agent_error.provider_capacity_or_rate_limit'],
  [
    'Policy-restricted capacity is unavailable. Please try again later.',
    0,
    'agent_error.provider_capacity_or_rate_limit',
  ],
  ['You hit your spend cap set in your workspace.', 0, 'agent_error.provider_quota_limit'],
  ['You hit your spend cap set in your workspace.', 429, 'agent_error.provider_quota_limit'],
  ['Your workspace is out of credits.', 429, 'agent_error.provider_quota_limit'],
  ['To use Codex with your ChatGPT plan, upgrade to Plus', 0, 'agent_error.provider_quota_limit'],
  ["You've hit your session limit · resets 3pm", 0, 'agent_error.provider_quota_limit'],
  ["You've hit your session limit · resets 3pm", 429, 'agent_error.provider_quota_limit'],
  ["You've reached your Opus 4.5 limit", 429, 'agent_error.provider_quota_limit'],
  ["You're out of extra usage", 429, 'agent_error.provider_quota_limit'],
  ["Your seat type doesn't include usage", 0, 'agent_error.provider_quota_limit'],
  ["You've hit your rate limit", 429, 'agent_error.provider_capacity_or_rate_limit'],
  ['Login expired · Please run /login', 0, 'agent_error.provider_auth_or_access'],
  ['AWS credentials expired or invalid', 0, 'agent_error.provider_auth_or_access'],
  [
    'Failed to refresh OAuth token: another Claude Code process is refreshing it or exited mid-refresh. If it persists, sign in again',
    0,
    'agent_error.provider_network',
  ],
  ["There's an issue with the selected model (opux).", 0, 'agent_error.model_not_found_or_unavailable'],
  ['Request 14015 of build 5030 failed', 0, undefined],
])('%j with status %i is %s', (message, status, reason) => expect(classifyFailure(message, status)).toBe(reason));

it("gives a remedy for a provider's 400", () => {
  const reason = classifyFailure('messages.3: content must not be empty', 400);
  expect(adviceFor({ failure_reason: reason }, { label: 'Claude Code' })).toMatch(
    /^Retry: the next run starts a new session\./,
  );
});
