import type { FailureReason } from '@retinue/contracts';

/** In order: the first that matches decides. Throttling precedes the "token limit" that it would also match. */
const BY_TEXT: [FailureReason, RegExp][] = [
  ['agent_error.context_overflow', /context[ _](length|size|window)|maximum context|prompt[ _](is )?too[ _]long/],
  ['api_invalid_request', /\b400\b.*invalid_request_error|invalid_request_error.*\b400\b/],
  [
    'agent_error.missing_config',
    /api key.*required|missing.*(api_key|environment variable)|no (llm )?provider configured/,
  ],
  [
    'agent_error.provider_auth_or_access',
    /\b40[13]\b|(access|refresh) token|not have access|invalid api key|login required|not logged in|login again|unauthorized/,
  ],
  [
    'agent_error.provider_quota_limit',
    /\b402\b|balance is too low|credits|insufficient_balance|quota|usage limit|hit your limit/,
  ],
  ['agent_error.provider_capacity_or_rate_limit', /\b[45]29\b|no capacity|overloaded|rate limit/],
  ['agent_error.context_overflow', /token.*limit/],
  ['agent_error.provider_server_error', /\b5\d\d\b|bad gateway|internal error|server had an error|service unavailable/],
  [
    'agent_error.provider_network',
    /connection ?(closed|refused|error)|econn(refused|reset)|deadline exceeded|\bdns\b|error sending request|mid-response|stream disconnected|unable to connect/,
  ],
  ['agent_error.model_not_found_or_unavailable', /\b404\b|model.*not found|selected model|unknown model/],
  ['agent_error.agent_timeout', /timed out after/],
];

function byStatus(status: number, text: string): FailureReason | undefined {
  if (status === 401 || status === 403) return 'agent_error.provider_auth_or_access';
  if (status === 402) return 'agent_error.provider_quota_limit';
  if (status === 404) return 'agent_error.model_not_found_or_unavailable';
  if (status === 429 && /quota|usage limit|hit your limit/.test(text)) return 'agent_error.provider_quota_limit';
  if (status === 429 || status === 529) return 'agent_error.provider_capacity_or_rate_limit';
  return status >= 500 ? 'agent_error.provider_server_error' : undefined;
}

/** Names a failure by the provider's HTTP status where the tool gives one, and otherwise by the tool's words. */
export function classifyFailure(message: string, httpStatus = 0): FailureReason | undefined {
  const text = message.slice(0, 2_000).toLowerCase();
  return (
    byStatus(httpStatus, text) ??
    BY_TEXT.find(([, pattern]) => pattern.test(text))?.[0] ??
    (httpStatus === 400 ? 'api_invalid_request' : undefined)
  );
}
