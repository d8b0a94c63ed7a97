import { setImmediate as tick } from 'node:timers/promises';
import { toolById, Turn } from '../index.js';

const machine = { env: {}, text: () => '', config: () => ({}) };
const run = { machine, variables: {}, home: '/nonexistent', sessionId: null, model: '', mcp: null };

/** Opens a session with the tool's driver, prints these lines to it, and returns what the turn was told. */
async function told(id, ...lines) {
  const events = [];
  const opened = { type: 'response', success: true, result: { sessionId: 's', thread: { id: 's' } } };
  const send = (sent) => sent.method !== 'session/prompt' && driver.receive({ id: sent.id, ...opened });
  const driver = await toolById(id).protocol.connect({ send }, run);
  const turn = new Turn('Hello.', (event) => events.push(event));
  driver.start(turn);
  while (id === 'codex' && events.length === 0) await tick();
  await tick();
  for (const line of lines) driver.receive(line);
  return {
    said: events.flatMap(({ message }) => message?.content ?? []),
    retries: events.flatMap(({ type, reason }) => (type === 'retry' ? [reason] : [])),
    outcome: events.at(-1)?.outcome,
  };
}

const codex = (method, fields) => ({ method, params: { threadId: 's', turnId: 't', ...fields } });
const started = codex('turn/started');
const acp = (sessionUpdate, fields) => ({ method: 'session/update', params: { update: { sessionUpdate, ...fields } } });
const system = (subtype, fields) => ({ type: 'system', subtype, ...fields });

it.each([
  ['claude', [system('compact_boundary')], 'compacted the conversation'],
  [
    'claude',
    [system('status', { compact_result: 'failed', compact_error: 'Too large.' })],
    'could not compact the conversation. Too large.',
  ],
  [
    'claude',
    [system('model_refusal_fallback', { content: 'Switched to another model.' })],
    'Switched to another model.',
  ],
  [
    'claude',
    [system('hook_response', { hook_name: 'Stop', outcome: 'error', output: 'No.' })],
    'The hook Stop failed. No.',
  ],
  [
    'claude',
    [system('init', { mcp_servers: [{ name: 'db', status: 'needs-auth' }] })],
    '"db" is not available. It wants a sign-in.',
  ],
  ['codex', [started, codex('item/completed', { item: { type: 'contextCompaction' } })], 'compacted the conversation'],
  ['codex', [started, codex('model/rerouted', { fromModel: 'a', toModel: 'b' })], 'answered with b, in place of a'],
  [
    'codex',
    [started, codex('hook/completed', { run: { eventName: 'stop', status: 'blocked' } })],
    'stop hook ended as blocked',
  ],
  ['pi', [{ type: 'compaction_end', result: {} }], 'compacted the conversation'],
  ['pi', [{ type: 'compaction_end', errorMessage: 'Too large.' }], 'could not compact the conversation. Too large.'],
  ['acp', [acp('compaction_update', { status: 'completed' })], 'compacted the conversation'],
  ['acp', [acp('notice', { title: 'Slow', description: 'The model is busy.' })], 'Slow\nThe model is busy.'],
  [
    'acp',
    [acp('plan', { entries: [{ content: 'Read', status: 'completed' }, { content: 'Fix' }] })],
    '- [x] Read\n- [ ] Fix',
  ],
])('%s shows what it did beside the conversation: %j', async (id, lines, words) => {
  expect((await told(id, ...lines)).said).toEqual([expect.stringContaining(words)]);
});

it.each([
  ['serverOverloaded', 'agent_error.provider_capacity_or_rate_limit'],
  ['usageLimitExceeded', 'agent_error.provider_quota_limit'],
  ['projectSpendLimitExceeded', 'agent_error.provider_quota_limit'],
  ['modelNotFound', 'agent_error.model_not_found_or_unavailable'],
  ['unauthorized', 'agent_error.provider_auth_or_access'],
  ['internalServerError', 'agent_error.provider_server_error'],
  ['badRequest', 'api_invalid_request'],
  ['cyberPolicy', 'agent_blocked'],
  [{ responseTooManyFailedAttempts: { httpStatusCode: 429 } }, 'agent_error.provider_capacity_or_rate_limit'],
])("Codex's code %j is %s, whatever its words", async (codexErrorInfo, reason) => {
  const error = { message: 'No luck.', codexErrorInfo };
  const { retries, outcome } = await told(
    'codex',
    started,
    codex('error', { willRetry: true, error }),
    codex('turn/completed', { turn: { status: 'failed', error } }),
  );
  expect([retries, outcome.failure_reason]).toEqual([[reason], reason]);
});

describe('Claude Code', () => {
  const limit = (fields) => ({
    type: 'rate_limit_event',
    rate_limit_info: { rateLimitType: 'five_hour', resetsAt: Date.UTC(2027, 0, 5, 3) / 1_000, ...fields },
  });
  const retry = system('api_retry', { error_status: 429, error: 'rate_limit' });
  const failed = { type: 'result', is_error: true, result: 'No luck.', api_error_status: 429 };

  it("tells a plan's limit from a rate limit, and says once when it resets", async () => {
    expect(
      await told('claude', limit({ status: 'rejected' }), limit({ status: 'rejected' }), retry, failed),
    ).toMatchObject({
      said: ['The account has reached its five hour limit. It resets at 2027-01-05 03:00 UTC.'],
      retries: ['agent_error.provider_quota_limit'],
      outcome: { failure_reason: 'agent_error.provider_quota_limit' },
    });
  });

  it.each([{ status: 'allowed' }, { status: 'rejected', isUsingOverage: true }])(
    'is not at its limit with %j',
    async (info) => {
      expect(await told('claude', limit(info), failed)).toMatchObject({
        said: [],
        outcome: { failure_reason: 'agent_error.provider_capacity_or_rate_limit' },
      });
    },
  );

  it('goes by its name for a failure whose words say nothing', async () => {
    const { outcome } = await told(
      'claude',
      { type: 'assistant', error: 'billing_error' },
      { ...failed, api_error_status: null },
    );
    expect(outcome.failure_reason).toBe('agent_error.provider_quota_limit');
  });

  it('does not take the result of a turn that it began by itself', async () => {
    const own = { type: 'result', result: '', num_turns: 0, origin: { kind: 'task-notification' } };
    const { outcome } = await told('claude', own, { type: 'result', result: 'Done.', num_turns: 1 });
    expect(outcome).toEqual({ status: 'completed', result: 'Done.' });
  });
});
