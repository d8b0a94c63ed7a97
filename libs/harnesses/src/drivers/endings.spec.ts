import { setImmediate as tick } from 'node:timers/promises';
import { toolById, Turn } from '../index.js';

/** Starts a turn on the tool's driver. An ACP tool's session opens by itself, and `prompt` is then its request's id. */
async function start(id, settings = {}) {
  const state = { messages: [] };
  const turn = new Turn('Hello.', ({ message, outcome }) =>
    message ? state.messages.push(message) : (state.outcome = outcome),
  );
  const send = ({ id: request, method }) => {
    if (method === 'session/prompt') state.prompt = request;
    else
      driver.receive({
        id: request,
        type: 'response',
        success: true,
        result: { sessionId: 's', authMethods: [{ id: 'cached_token' }] },
      });
  };
  const driver = await toolById(id).protocol.connect(
    { send, end() {} },
    {
      scratch: '/scratch',
      home: '/nonexistent',
      readSaved: () => '',
      sessionId: null,
      model: '',
      mcp: null,
      ...settings,
    },
  );
  driver.start(turn);
  do await tick();
  while (toolById(id).protocol.name === 'acp' && state.prompt === undefined);
  return Object.assign(state, {
    turn,
    driver,
    async print(...lines) {
      for (const line of lines) driver.receive(line);
      await tick();
      await driver.atExit?.(0);
      return state.outcome;
    },
  });
}

describe('DevEco Code, which prints no final event', () => {
  const line = (type, part = {}) => ({ type, sessionID: 's', part });
  const [begin, text] = [line('step_start'), line('text', { text: 'Done.' })];
  const finish = (reason, tokens) => line('step_finish', { reason, tokens });
  const call = (metadata) => line('tool_use', { tool: 'bash', callID: 'c', state: {}, metadata });

  it.each([
    ['inside a step', [begin, text]],
    ['after a step that asks for calls', [begin, text, finish('tool-calls')]],
    ['after a call, whatever the reason given', [begin, text, call(), finish('stop')]],
    ['after a step of nothing at all', [begin, finish('stop', { input: 0, cache: { read: 0 } })]],
  ])('has lost its provider if it ends %s', async (_, lines) => {
    expect(await (await start('deveco')).print(...lines)).toMatchObject({
      failure_reason: 'agent_error.provider_network',
    });
  });

  it.each([
    ["a call of the provider's own", [begin, call({ providerExecuted: true }), text, finish('stop')], 'Done.'],
    ['a step that only read tokens', [begin, finish('stop', { cache: { read: 9 } })], ''],
  ])('has finished after %s', async (_, lines, result) => {
    expect(await (await start('deveco')).print(...lines)).toEqual({ status: 'completed', result });
  });
});

describe('Cursor Agent', () => {
  const say = (type, text) => ({ type: 'assistant', message: { content: [{ type, text }] } });

  it("answers without its narration, and shows an older build's calls", async () => {
    const tool = await start('cursor');
    const outcome = await tool.print(
      say('text', 'Looking.'),
      { type: 'tool_use', tool_name: 'ls', tool_id: 'c', parameters: { path: '.' } },
      { type: 'tool_result', tool_id: 'c', output: 'a.ts' },
      say('output_text', 'Fixed.'),
      { type: 'result', result: 'Looking.Fixed.' },
    );

    expect(outcome).toEqual({ status: 'completed', result: 'Fixed.' });
    expect(tool.messages.slice(1, 3)).toMatchObject([
      { tool: 'ls', input: { path: '.' } },
      { call_id: 'c', output: 'a.ts' },
    ]);
  });

  it.each([
    [{ error: 'No luck' }, true],
    [{ error: 'No luck', session_id: 's' }, false],
    [{ error: 'Unauthorized' }, false],
  ])('after the error %j, has refused its session: %s', async (fields, resumeRefused) => {
    const tool = await start('cursor', { sessionId: 's' });
    expect(await tool.print({ type: 'error', ...fields })).toMatchObject({ error: fields.error, resumeRefused });
  });
});

it.each([
  [{ error: { kind: 'context_overflow', message: 'Too much.' } }, 'agent_error.context_overflow'],
  [{ error: { kind: 'hook_block', message: 'No.' } }, 'agent_blocked'],
  [{ error: { kind: 'retry_limit', message: 'Rate limit reached.' } }, 'agent_error.provider_capacity_or_rate_limit'],
  [{ aborted: true }, 'agent_error.unknown'],
])('OpenClaw has failed when it ends with %j', async (meta, failure_reason) => {
  const tool = await start('openclaw');
  tool.driver.receiveText(JSON.stringify({ payloads: [{ text: 'Gave up.', isError: true }], meta }));
  expect(tool.outcome).toMatchObject({ failure_reason, error: expect.stringContaining('Gave up.') });
});

it("counts Gemini CLI's thinking and cached input, under the models that it chose", async () => {
  const tool = await start('gemini');
  const used = (model, input_tokens, output_tokens) => ({ model, token_count: { input_tokens, output_tokens } });
  const usage = { inputTokens: 130, outputTokens: 12, cachedReadTokens: 110, thoughtTokens: 50, totalTokens: 142 };
  const _meta = { quota: { model_usage: [used('flash', 30, 2), used('pro', 100, 10)] } };
  await tool.print({ id: tool.prompt, result: { stopReason: 'end_turn', usage, _meta } });

  expect(tool.turn.usage).toMatchObject([
    { model: 'pro', input_tokens: 0, cache_read_tokens: 100, output_tokens: 60 },
    { model: 'flash', input_tokens: 20, cache_read_tokens: 10, output_tokens: 2 },
  ]);
});

it("counts Pi's compactions, and the model calls of its tools", async () => {
  const tool = await start('pi');
  await tool.print(
    { type: 'message_end', message: { role: 'assistant', model: 'large', usage: { input: 1 } } },
    { type: 'message_end', message: { role: 'toolResult', usage: { input: 20 } } },
    { type: 'compaction_end', result: { usage: { input: 300 } } },
  );
  expect(tool.turn.usage).toMatchObject([{ model: 'large', input_tokens: 321 }]);
});

describe('Kiro CLI', () => {
  const call = (toolCallId, fields) => ({
    method: 'session/update',
    params: { update: { sessionUpdate: 'tool_call', toolCallId, ...fields } },
  });
  const goal = (id, status) => [call(id, { title: 'goal_complete' }), call(id, { status })];
  const failWith = async (data, lines) => {
    const tool = await start('kiro');
    return tool.print(...lines, { id: tool.prompt, error: { code: -32603, message: 'Internal error', data } });
  };

  it.each([
    ['it met its goal', goal('a', 'completed'), 'completed'],
    ['its latest goal failed', [...goal('a', 'completed'), ...goal('b', 'failed')], 'failed'],
    ['only another call completed', [call('a', { title: 'shell', status: 'completed' })], 'failed'],
  ])('when it cannot word a last reply, and %s', async (_, lines, status) => {
    expect(await failWith('Kiro failed to generate a response', lines)).toMatchObject({ status });
  });

  it('names an image that spoils its history', async () => {
    const outcome = await failWith('image.source.base64.data: image dimensions exceed max allowed size', []);
    expect(outcome).toMatchObject({ failure_reason: 'api_invalid_request' });
  });
});

it.each([
  [
    'pi',
    (delta) => ({ type: 'message_update', assistantMessageEvent: { type: 'text_delta', delta } }),
    { type: 'message_end', message: { role: 'assistant', stopReason: 'error' } },
  ],
  [
    'grok',
    (text) => ({
      method: 'session/update',
      params: { update: { sessionUpdate: 'agent_message_chunk', content: { text } } },
    }),
    { method: 'session/update', params: { update: { sessionUpdate: 'retry_state', type: 'retrying' } } },
  ],
  [
    'gemini',
    (text) => ({
      method: 'session/update',
      params: { update: { sessionUpdate: 'agent_message_chunk', content: { text } } },
    }),
    { method: 'session/update', params: { update: { sessionUpdate: 'agent_thought_chunk', _meta: { retry: true } } } },
  ],
])('%s answers without the reply that broke off before a retry', async (id, say, broke) => {
  const tool = await start(id);
  await tool.print(say('The ans'), broke, say('The answer.'));
  expect(tool.turn.answer).toBe('The answer.');
});
