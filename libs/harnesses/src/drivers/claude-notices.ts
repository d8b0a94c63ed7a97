/** What the lines of Claude Code's protocol say beside the conversation itself. */
import type { FailureReason } from '@retinue/contracts';
import { count, items, record, records, string, type Loose } from '../loose-json.js';
import type { Turn } from './turn.js';

/** The tool's names for a failed model request. `rate_limit` is not here, as it also stands for a plan's limit. */
export const NAMED_FAILURES = new Map<unknown, FailureReason>([
  ['authentication_failed', 'agent_error.provider_auth_or_access'],
  ['oauth_org_not_allowed', 'agent_error.provider_auth_or_access'],
  ['account_on_hold', 'agent_error.provider_auth_or_access'],
  ['verification_required', 'agent_error.provider_auth_or_access'],
  ['cloud_credential_error', 'agent_error.provider_auth_or_access'],
  ['billing_error', 'agent_error.provider_quota_limit'],
  ['overloaded', 'agent_error.provider_capacity_or_rate_limit'],
  ['model_not_found', 'agent_error.model_not_found_or_unavailable'],
  ['server_error', 'agent_error.provider_server_error'],
  ['invalid_request', 'api_invalid_request'],
]);

const SERVER_PROBLEMS = new Map<unknown, string>([
  ['failed', 'It did not start, or has stopped.'],
  ['disconnected', 'It did not start, or has stopped.'],
  ['needs-auth', 'It wants a sign-in.'],
]);

/** The tool lists its servers at the start of every turn. An account's connectors count only once they are signed in. */
export function reportServers(turn: Turn, { mcp_servers, mcp_servers_unavailable }: Loose): void {
  for (const { name, status, source } of [mcp_servers, mcp_servers_unavailable].flatMap(records)) {
    const problem = SERVER_PROBLEMS.get(status);
    if (source === 'claudeai') continue;
    if (problem) turn.lacksServer(string(name), problem);
    // This one may still come, and would have to begin again in a new process.
    if (status === 'pending') turn.notice(`The MCP server "${string(name)}" was still starting when the turn began.`);
  }
}

/** By the subtype of a `system` line. The other subtypes repeat a tool call, or serve the tool's own screen. */
const REMARKS = new Map<unknown, (line: Loose) => string | false>([
  ['model_refusal_fallback', ({ content }) => string(content)],
  ['model_refusal_no_fallback', ({ content }) => string(content)],
  ['local_command_output', ({ content }) => string(content)],
  [
    'informational',
    ({ content, level, prevent_continuation }) =>
      (level === 'warning' || prevent_continuation === true) && string(content),
  ],
  [
    'hook_response',
    ({ hook_name, outcome, output }) =>
      outcome === 'error' && `The hook ${string(hook_name)} failed. ${string(output)}`,
  ],
  [
    'plugin_install',
    ({ name, status, error }) =>
      status === 'failed' && `The plugin ${string(name)} could not be installed. ${string(error)}`,
  ],
  ['session_writes_lost', () => 'The disk is full, so the tool could not save its session.'],
]);

export function reportRemark(turn: Turn, line: Loose): void {
  if (line.subtype === 'compact_boundary') return turn.compacted();
  // CodeBuddy lists its servers before it waits for them, and says afterwards which did not come.
  if (line.subtype === 'mcp_status')
    for (const name of [line.failed, line.timed_out].flatMap(items))
      turn.lacksServer(string(name), 'It did not start.');
  if (line.compact_result === 'failed') return turn.compactionFailed(string(line.compact_error));
  const remark = REMARKS.get(line.subtype)?.(line);
  if (remark) turn.notice(remark.trim());
}

/** A subscription's limit, from a `rate_limit_event`. A limit that paid usage carries on past is not reached. */
export function planLimitIn({ rate_limit_info }: Loose): { isReached: boolean; words: string } | undefined {
  const { status, resetsAt, rateLimitType, isUsingOverage } = record(rate_limit_info);
  if (isUsingOverage || (status !== 'rejected' && status !== 'allowed_warning')) return undefined;
  const isReached = status === 'rejected';
  const limit = `${string(rateLimitType).replaceAll('_', ' ') || 'usage'} limit`;
  const resets = count(resetsAt) > 0 && new Date(count(resetsAt) * 1_000).toJSON();
  const when = resets ? ` It resets at ${resets.slice(0, 16).replace('T', ' ')} UTC.` : '';
  return { isReached, words: `The account ${isReached ? 'has reached' : 'is close to'} its ${limit}.${when}` };
}
