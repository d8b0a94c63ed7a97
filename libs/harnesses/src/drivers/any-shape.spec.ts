import { readdir } from 'node:fs/promises';
import { setImmediate as tick } from 'node:timers/promises';
import fc from 'fast-check';
import { PROTOCOL_FAMILIES, Turn } from '../index.js';

const text = { type: 'text', text: 'Done.' };
const tokens = { input: 9, output: 4, input_tokens: 9, output_tokens: 4, inputTokens: 9, outputTokens: 4 };
const update = (sessionUpdate, fields) => ({
  method: 'session/update',
  params: { sessionId: 's', update: { sessionUpdate, ...fields } },
});
const progress = (method, fields) => ({ method, params: { threadId: 's', turnId: 't', ...fields } });
const item = { type: 'mcpToolCall', id: 'c', server: 'db', tool: 'ask', arguments: {}, result: { content: [text] } };
const cursorCall = (subtype, shellToolCall) => ({
  type: 'tool_call',
  subtype,
  call_id: 'c',
  tool_call: { shellToolCall },
});

/** A good turn in each protocol: the reply to any request, the lines that it prints, and its reply to the prompt. */
const TURNS = {
  acp: {
    reply: {
      result: {
        sessionId: 's',
        authMethods: [{ id: 'cached_token' }],
        configOptions: [{ id: 'model', currentValue: 'm', options: [{ value: 'm' }] }],
      },
    },
    lines: [
      update('agent_thought_chunk', { content: text }),
      update('tool_call', {
        toolCallId: 'c',
        title: 'Read: a',
        kind: 'read',
        rawInput: { path: 'a' },
        content: [{ type: 'diff', path: 'a' }],
      }),
      {
        id: 7,
        method: 'session/request_permission',
        params: { toolCall: { title: 'a' }, options: [{ kind: 'allow_once', optionId: 'o' }] },
      },
      update('tool_call_update', {
        toolCallId: 'c',
        status: 'completed',
        rawOutput: { text: 'a' },
        content: [{ content: text }],
      }),
      update('agent_message_chunk', { content: text, _meta: { usage: tokens } }),
    ],
    last: { result: { stopReason: 'end_turn', usage: tokens } },
  },
  'claude-stream-json': {
    lines: [
      { type: 'system', subtype: 'init', session_id: 's', model: 'm', mcp_servers: [{ name: 'db', status: 'failed' }] },
      { type: 'stream_event', event: { delta: { thinking: 'Hm.' } } },
      {
        type: 'assistant',
        message: { id: 'a', usage: tokens, content: [{ type: 'tool_use', id: 'c', name: 'Read', input: {} }] },
      },
      { type: 'control_request', request_id: '1', request: { subtype: 'can_use_tool', input: {} } },
      { type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: 'c', content: [text] }] } },
      { type: 'result', is_error: false, result: 'Done.', errors: [], usage: tokens, modelUsage: { m: tokens } },
    ],
  },
  'codex-app-server': {
    reply: { result: { thread: { id: 's' }, model: 'm' } },
    lines: [
      progress('turn/started'),
      progress('item/started', { item }),
      { id: 7, method: 'item/permissions/requestApproval', params: { permissions: {} } },
      progress('item/completed', { item }),
      progress('item/agentMessage/delta', { itemId: 'a', delta: 'Done.' }),
      progress('thread/tokenUsage/updated', { tokenUsage: { total: { totalTokens: 13 }, last: tokens } }),
      progress('turn/completed', { turn: { status: 'completed', error: { codexErrorInfo: { a: {} } } } }),
    ],
  },
  'pi-rpc': {
    reply: { type: 'response', success: true, data: { sessionFile: 's' } },
    lines: [
      { type: 'tool_execution_start', toolCallId: 'c', toolName: 'read', args: {} },
      { type: 'tool_execution_end', toolCallId: 'c', result: { content: [text] } },
      { type: 'message_update', assistantMessageEvent: { type: 'text_delta', delta: 'Done.' } },
      { type: 'message_end', message: { role: 'assistant', model: 'm', usage: tokens, stopReason: 'stop' } },
      { type: 'agent_end' },
      { type: 'agent_settled' },
    ],
  },
  'cursor-stream-json': {
    lines: [
      { type: 'system', subtype: 'init', session_id: 's', model: 'm' },
      cursorCall('started', { args: {} }),
      cursorCall('completed', { result: { success: {} } }),
      { type: 'assistant', message: { content: [text] } },
      { type: 'result', is_error: false, result: 'Done.', usage: tokens },
    ],
  },
  'opencode-run': {
    lines: [
      {
        type: 'tool_use',
        sessionID: 's',
        part: { tool: 'read', callID: 'c', state: { status: 'completed', input: {}, output: 'a' } },
      },
      { type: 'step_start', part: {} },
      { type: 'text', part: text },
      { type: 'step_finish', part: { reason: 'stop', tokens: { ...tokens, cache: { read: 1 } } } },
    ],
  },
  'openclaw-json': { lines: [{ ok: true, payloads: [text], meta: { agentMeta: { model: 'm', usage: tokens } } }] },
};

/** Plays a turn to the tool's driver, each line as `change` leaves it. */
async function play({ protocol }, change = (line) => [line]) {
  const { reply, lines, last } = TURNS[protocol.name];
  const events = [];
  const turn = new Turn('Hello.', (event) => events.push(event));
  const nowhere = '/nonexistent';
  const machine = { env: {}, home: nowhere, text: () => '', config: () => ({}) };
  const run = {
    machine,
    savedAt: (path) => path,
    readSaved: () => '',
    work: nowhere,
    home: nowhere,
    scratch: nowhere,
    sessionId: null,
    model: '',
    variables: {},
    mcp: null,
  };
  const requests = [];
  const driver = await protocol.connect({ send: (sent) => 'id' in sent && requests.push(sent), end() {} }, run);
  const print = (line) => {
    for (const json of change(line).map((changed) => JSON.stringify(changed)))
      if (driver.receiveText) driver.receiveText(`${json}\n`);
      else driver.receive(JSON.parse(json));
  };

  driver.start(turn);
  let prompt;
  for (let round = 0; round < 12; round += 1) {
    // Some drivers look for the tool's files first.
    await readdir(nowhere).catch(() => tick());
    for (const request of requests.splice(0))
      if (request.method === 'session/prompt') prompt = request;
      else print({ id: request.id, ...reply });
  }
  lines.forEach(print);
  if (prompt) print({ id: prompt.id, ...last });
  await tick();
  await driver.atExit?.(0);
  return { events, usage: turn.usage };
}

const placesIn = (value) =>
  Object.entries(value).flatMap(([key, child]) => [
    [value, key],
    ...(child && typeof child === 'object' ? placesIn(child) : []),
  ]);

const awkward = fc.constantFrom(null, -1, 1.5, 1e300, '', 'constructor', '__proto__', [null], [[]], { toString: 1 });
const anyValue = fc.oneof(awkward, fc.jsonValue({ maxDepth: 2 }));
const key = fc.constantFrom(...'id type method params result error message content toString'.split(' '));
/** What happens to a line: one of its values is replaced, or a stray line comes before it. */
const damage = fc.oneof(
  { weight: 3, arbitrary: fc.constant({}) },
  { weight: 2, arbitrary: fc.record({ place: fc.nat(), value: anyValue }) },
  { weight: 1, arbitrary: fc.record({ stray: fc.dictionary(key, anyValue) }) },
);

const damaging = (damages) => (good) => {
  const { place, value, stray } = damages.pop() ?? {};
  const line = JSON.parse(JSON.stringify(good));
  const places = placesIn(line);
  if (place !== undefined) Reflect.set(...places[place % places.length], value);
  return stray ? [stray, line] : [line];
};

const TEXTS = ['id', 'cause', 'content', 'call_id', 'tool', 'output', 'result', 'error', 'failure_reason'];
const isWellFormed = (event) => {
  const fields = event.message ?? event.outcome ?? event;
  const hasInput =
    fields.type !== 'tool_use' || (fields.input && typeof fields.input === 'object' && !Array.isArray(fields.input));
  return hasInput && TEXTS.every((name) => !(name in fields) || typeof fields[name] === 'string');
};

// These share the others' driver, but also wait on a source outside the protocol that only the real tool has.
const tools = PROTOCOL_FAMILIES.filter(({ id }) => !['kimi', 'mcode', 'opencode', 'qwen'].includes(id));

// The ACP library complains there of each line that it drops.
beforeAll(() => ['error', 'warn'].forEach((level) => import.meta.jest.spyOn(console, level).mockReturnValue()));

describe.each(tools.map((tool) => [tool.label, tool]))("%s's driver", (_, tool) => {
  it('completes the undamaged turn', async () => {
    const { events } = await play(tool);
    expect(events.at(-1).outcome).toEqual({ status: 'completed', result: expect.stringContaining('Done.') });
  });

  it('survives lines of any shape, and reports only well-formed events, with any outcome last', async () => {
    const samples = fc.sample(fc.array(damage, { minLength: 12, maxLength: 12 }), { seed: 1, numRuns: 100 });
    const played = await Promise.all(samples.map((damages) => play(tool, damaging(damages))));

    expect(played.flatMap(({ events }) => events.filter((event) => !isWellFormed(event)))).toEqual([]);
    expect(played.flatMap(({ events }) => events.slice(0, -1).filter(({ outcome }) => outcome))).toEqual([]);
    const errors = played.map(({ events }) => events.at(-1)?.outcome?.error ?? '');
    expect(
      errors.filter((error) => /is not (a function|iterable)|Cannot (read|convert|destructure)/.test(error)),
    ).toEqual([]);
    const counts = played.flatMap(({ usage }) => usage.flatMap(({ model: _model, ...rest }) => Object.values(rest)));
    expect(counts.filter((count) => !Number.isSafeInteger(count) || count < 0)).toEqual([]);
  });
});
