import type { Ended, FailureReason } from '@retinue/contracts';
import type { ToolDescriptor } from './descriptor.js';

/** Another process of the tool holds the sign-in for a moment, so the same request works soon after. */
const REFRESH_UNDER_WAY = /process is refreshing it/i;

/** A plan or a balance is used up, and retrying soon does not help. */
const USED_UP =
  /quota|usage limit|(hit|reached) your (?!rate)([\w.'-]+ ){0,3}(limit|budget)|spend(ing)? (cap|limit)|out of (extra )?usage|usage allocation|seat type doesn.t include|upgrade to plus/;

/** In order: the first that matches decides. Throttling precedes the "token limit" that it would also match. */
const BY_TEXT: [FailureReason, RegExp][] = [
  ['agent_error.context_overflow', /context[ _](length|size|window)|maximum context|prompt[ _](is )?too[ _]long/],
  // Anthropic refuses an account with no credit as an invalid request.
  ['agent_error.provider_quota_limit', /balance is too low/],
  ['api_invalid_request', /\b400\b.*invalid_request_error|invalid_request_error.*\b400\b/],
  [
    'agent_error.missing_config',
    /api key.*required|missing.*(api_key|environment variable)|no (llm )?provider configured/,
  ],
  [
    'agent_error.provider_auth_or_access',
    /\b40[13]\b|(access|refresh) token|not have access|invalid api key|login required|not logged in|(login|log in|sign in) again|run \/login|(login|credentials) expired|disabled for your org|unauthorized|authentication (failed|required)/,
  ],
  ['agent_error.provider_quota_limit', /\b402\b|credits|insufficient_balance/],
  ['agent_error.provider_quota_limit', USED_UP],
  [
    'agent_error.provider_capacity_or_rate_limit',
    /\b[45]29\b|(no|at) capacity|capacity is unavailable|high (demand|load)|overloaded|rate[ _]limit|too many requests/,
  ],
  ['agent_error.context_overflow', /token.*limit/],
  ['agent_error.provider_server_error', /\b5\d\d\b|bad gateway|internal error|server had an error|service unavailable/],
  [
    'agent_error.provider_network',
    /connection ?(closed|refused|error)|econn(refused|reset)|deadline exceeded|\bdns\b|error sending request|mid-response|stream disconnected|unable to connect/,
  ],
  [
    'agent_error.model_not_found_or_unavailable',
    /\b404\b|model.*not found|selected model|unknown model|cannot use this model/,
  ],
  ['agent_error.agent_timeout', /timed out after/],
];

function byStatus(status: number, text: string): FailureReason | undefined {
  if (status === 401 || status === 403) return 'agent_error.provider_auth_or_access';
  if (status === 402) return 'agent_error.provider_quota_limit';
  if (status === 404) return 'agent_error.model_not_found_or_unavailable';
  if (status === 429 && (USED_UP.test(text) || text.includes('credits'))) return 'agent_error.provider_quota_limit';
  if (status === 429 || status === 529) return 'agent_error.provider_capacity_or_rate_limit';
  return status >= 500 && status < 600 ? 'agent_error.provider_server_error' : undefined;
}

/** Names a failure by the provider's HTTP status where the tool gives one, and otherwise by the tool's words. */
export function classifyFailure(message: string, httpStatus = 0): FailureReason | undefined {
  const text = message.slice(0, 4_000).toLowerCase();
  if (REFRESH_UNDER_WAY.test(text)) return 'agent_error.provider_network';
  return (
    byStatus(httpStatus, text) ??
    BY_TEXT.find(([, pattern]) => pattern.test(text))?.[0] ??
    (httpStatus === 400 ? 'api_invalid_request' : undefined)
  );
}

/** These say nothing about a session, which is therefore kept. */
export const isProvidersFault = (reason: FailureReason | undefined): boolean =>
  reason?.startsWith('agent_error.provider_') ?? false;

/** Whether this is how a command line parser refuses an argument. */
export const refusesArgument = (stderr: string): boolean =>
  /(unknown|unexpected|unrecognized|invalid|no such) (option|argument|flag|command)|flag provided but not defined|too many arguments|argument .*is invalid|argument missing/i.test(
    stderr,
  );

/** Some tools give up, and say so as if it were their answer. */
export function failureInAnswer(answer: string): FailureReason | undefined {
  if (answer.length > 320) return undefined;
  if (/i reached the iteration limit/i.test(answer)) return 'iteration_limit';
  return /prompt is too long.*cannot be compacted|conversation too long.*press esc twice|compaction failed.*context limit/is.test(
    answer,
  )
    ? 'agent_error.context_overflow'
    : undefined;
}

/** What the person can do about a failure, where the tool's own words would not tell them. */
export function adviceFor(
  { failure_reason: reason, error = '' }: Pick<Ended, 'failure_reason' | 'error'>,
  { label, signIn }: ToolDescriptor,
): string | undefined {
  // These errors say what to do themselves.
  if (REFRESH_UNDER_WAY.test(error) || (reason === 'agent_error.missing_config' && refusesArgument(error)))
    return undefined;
  const advice: Partial<Record<FailureReason, string>> = {
    'agent_error.provider_auth_or_access': `Sign in to ${label} again on that machine${signIn ? `, with "${signIn}"` : ''}, or check its API key.`,
    'agent_error.missing_config': `Set ${label} up on that machine. A key in the daemon's environment may need --pass-env.`,
    'agent_error.provider_quota_limit': `Add credit to the account that ${label} uses on that machine, or wait for its limit to reset.`,
    'agent_error.provider_capacity_or_rate_limit': 'Retry in a while, or let the agent run fewer tasks at once.',
    'agent_error.provider_server_error': "The fault is the model provider's. Retry in a while.",
    'agent_error.provider_network': "Check that the machine, or its proxy, reaches the model's provider.",
    'agent_error.model_not_found_or_unavailable': 'Choose a model that "retinue runtime models" lists, or clear it.',
    'agent_error.context_overflow': 'Retry: the next run starts a new session, in the same directory.',
    api_invalid_request:
      "Retry: the next run starts a new session. If that is refused too, check the agent's model, thinking level and MCP servers.",
  };
  return reason && advice[reason];
}
