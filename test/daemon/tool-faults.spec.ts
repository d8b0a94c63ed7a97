import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { ended, outcome, processesNamed, reached, run, sharedStack, start, until } from '@retinue/testing';
import fc from 'fast-check';

let stack, api, standIns;

beforeAll(async () => {
  stack = await sharedStack();
  ({ standIns } = stack);
  api = stack.owner.api;
});
afterAll(() => stack?.stop());

describe.each(['auto', 'none'])('with isolation %s', (isolation) => {
  let agent;
  const noneLeft = (marker) => until('the helper to end', () => processesNamed(marker).length === 0);

  beforeAll(async () => {
    // Without isolation another user cannot reach into the daemon's home, so the work lies beside it.
    const root = `${standIns.directory}/work-${isolation}`;
    const env = {
      RETINUE_DAEMON_ISOLATION: isolation,
      RETINUE_DAEMON_STOP_GRACE: '500ms',
      RETINUE_WORKSPACES_ROOT: root,
    };
    agent = await stack.addAgent(await stack.startDaemon({ env }), { max_concurrent_tasks: 1 });
  });

  it('records the result of a tool that then does not exit, and stops it', async () => {
    const helper = randomUUID();
    const task = await run(api, agent, { helper }, { result: 'the answer' }, { hang: true });

    expect(task).toMatchObject({ status: 'completed', result: 'the answer' });
    expect(task.receipt.isolation).toBe(isolation === 'none' ? 'none' : 'bubblewrap');
    expect(processesNamed(helper)).toEqual([]);
  });

  it('records the result of a tool that exits while a grandchild holds its output', async () => {
    const helper = randomUUID();
    expect(await run(api, agent, { helper, detached: true }, { result: 'the answer' })).toMatchObject({
      status: 'completed',
    });
    expect(processesNamed(helper)).toEqual([]);
  });

  it('leaves no process of a cancelled run, and holds its slot until then', async () => {
    const helper = randomUUID();
    const ready = standIns.milestone();
    const task = await start(api, agent, { helper }, { helper, detached: true }, { ignoreSigterm: true }, ready, {
      hang: true,
    });
    await until('the helpers', ready.isReached);
    const nextStarted = standIns.milestone();
    const next = await start(api, agent, nextStarted);
    expect(processesNamed(helper)).toHaveLength(2);

    await api.cancelTask({ task_id: task.id });
    await until('the next task', nextStarted.isReached);
    expect(processesNamed(helper)).toEqual([]);
    await ended(api, next);
    await noneLeft(helper);
  });
});

describe('silence', () => {
  let agent;

  beforeAll(async () => {
    const env = { RETINUE_AGENT_IDLE_WATCHDOG: '4s', RETINUE_AGENT_TOOL_WATCHDOG: '5s' };
    agent = await stack.addAgent(await stack.startDaemon({ env }), { max_concurrent_tasks: 3 });
  });

  it('ends a silent run by name and frees its slot, and leaves a long run that keeps printing alone', async () => {
    const gate = standIns.gate();
    const chatty = await start(api, agent, { ...gate, chatter: true });
    const inCall = await start(api, agent, { call: 'Bash' }, { hang: true });
    const idle = await start(api, agent, { call: 'Bash', output: 'over' }, { hang: true });
    const waiting = await start(api, agent);

    expect(await ended(api, idle)).toMatchObject({
      failure_reason: 'idle_watchdog',
      error: 'The tool was silent for 4s, and was stopped.',
    });
    expect(await ended(api, inCall)).toMatchObject({
      failure_reason: 'idle_watchdog',
      error: expect.stringContaining('5s during a tool call'),
    });
    expect(await ended(api, waiting)).toMatchObject({ status: 'completed' });
    gate.open();
    expect(await ended(api, chatty)).toMatchObject({ status: 'completed' });
  });

  it('stops a run at the time limit, and tries it once more', async () => {
    const limited = await stack.addAgent(await stack.startDaemon({ env: { RETINUE_AGENT_TIMEOUT: '500ms' } }));
    const first = await run(api, limited, { hang: true });
    const second = await ended(api, { id: first.retry_task_id });

    expect([first, second]).toMatchObject([{ failure_reason: 'timeout' }, { failure_reason: 'timeout', attempt: 2 }]);
    expect(second.retry_task_id).toBeUndefined();
  });
});

describe('whatever a tool prints', () => {
  const MIB = 2 ** 20;
  let machine, agent, bystander, bystanderGate;

  beforeAll(async () => {
    machine = await stack.startDaemon();
    agent = await stack.addAgent(machine);
    bystanderGate = standIns.gate();
    bystander = await start(api, agent, { say: 'before ' }, bystanderGate, { say: 'after' });
    await reached(api, bystander, 'running');
  });

  const peakMemory = () =>
    Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${machine.daemon.pid}/status`, 'utf8'))[1]) * 1024;

  it('cuts a 40 MiB message, says so, and completes', async () => {
    const opening = '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"1","content":"';
    const task = await run(
      api,
      agent,
      { raw: opening, fill: 'é\\n', times: 10 * MIB, after: '"}]}}\n' },
      { say: 'after' },
    );

    expect(task).toMatchObject({ status: 'completed', text: 'after' });
    expect(task.messages[0]).toMatchObject({ seq: 1, type: 'tool_result', truncated: true });
    expect(task.outputs[0]).toMatch(/^(é\n)+é?\n\[cut at 256 KiB\]$/);
    expect(Buffer.byteLength(task.outputs[0])).toBeLessThanOrEqual(256 * 1024);
  });

  it('does not keep a line in memory, however long', async () => {
    const before = peakMemory();
    const task = await run(api, agent, { raw: '', fill: 'x', times: 300 * MIB, after: '\n' });

    expect(task).toMatchObject({ status: 'completed', messages: [{ type: 'error', truncated: true }] });
    expect(peakMemory() - before).toBeLessThan(150 * MIB);
  });

  it('keeps the meaning of a result that is itself 40 MiB', async () => {
    const huge = { raw: '{"type":"result","result":"', fill: 'x', times: 40 * MIB, after: '","is_error":false}' };
    expect(await run(api, agent, huge, { exit: 0 })).toMatchObject({
      status: 'completed',
      result: expect.stringMatching(/x\n\[cut/),
    });
  });

  it('stores what Postgres would refuse', async () => {
    const nasty = 'nul \\u0000 half \\ud83d end';
    const deep = `${'{"a":'.repeat(20_000)}1${'}'.repeat(20_000)}`;
    const assistant = (block) =>
      `{"type":"assistant","message":{"model":"${nasty}","usage":{"input_tokens":1},"content":[${block}]}}\n`;
    const lines = [
      `{"type":"system","subtype":"init","session_id":"${nasty}"}\n`,
      assistant(`{"type":"text","text":"${nasty}"}`),
      assistant(`{"type":"tool_use","name":"${nasty}","input":{"${nasty}":["${nasty}"],"__proto__":1}}`),
      assistant(`{"type":"tool_use","name":"Deep","input":${deep}}`),
      `{"type":"result","result":"${nasty}"}\n`,
    ];
    const task = await run(api, agent, { raw: lines.join('') }, { exit: 0 });

    const stored = 'nul \uFFFD half \uFFFD end';
    expect(task).toMatchObject({ status: 'completed', result: stored, text: stored });
    expect(task.messages.filter(({ type }) => type === 'tool_use')).toMatchObject([
      { tool: stored, input: { [stored]: [stored] } },
      { tool: 'Deep', truncated: true },
    ]);
  });

  it('completes amid random bytes and JSON of any shape', async () => {
    const types = fc.constantFrom('system', 'assistant', 'user', 'stream_event', 'control_request');
    const block = fc.record({
      type: fc.constantFrom('text', 'thinking', 'tool_use', 'tool_result'),
      text: fc.jsonValue(),
      input: fc.jsonValue(),
      content: fc.jsonValue(),
      name: fc.jsonValue(),
    });
    const message = fc.oneof(fc.jsonValue(), fc.record({ content: fc.array(block), usage: fc.jsonValue() }));
    const line = fc.record({ type: types, message, event: fc.jsonValue(), request: fc.jsonValue() });
    const noise = fc.array(
      fc.oneof(
        fc.uint8Array({ maxLength: 500 }),
        line.map((json) => `${JSON.stringify(json)}\n`),
      ),
      { minLength: 50, maxLength: 80 },
    );

    const tasks = await Promise.all(
      fc.sample(noise, { seed: 7, numRuns: 8 }).map((parts) => {
        const raw = Buffer.concat(parts.map((part) => Buffer.from(part))).toString('base64');
        return run(api, agent, { raw, encoding: 'base64', after: '\n' }, { result: 'the answer' });
      }),
    );
    for (const { status, result, messages } of tasks) {
      expect({ status, result }).toEqual({ status: 'completed', result: 'the answer' });
      expect(messages.map(({ seq }) => seq)).toEqual(messages.map((_, index) => index + 1));
      expect(messages.filter(({ type }) => type === 'error')).toEqual([]);
    }
  });

  it.each([
    [
      'exits 0 with no result',
      [{ say: 'Working.' }, { exit: 0 }],
      'agent_error.empty_or_unparseable_output',
      'without giving a result',
    ],
    [
      'crashes',
      [{ stderr: '\u001b[31mboom\n    at main (tool.js:503:401)\n' }, { exit: 2 }],
      'agent_error.process_failure',
      'boom',
    ],
    [
      'reports an error and exits 0',
      [{ result: 'Overloaded', is_error: true, api_error_status: 529 }],
      'agent_error.provider_capacity_or_rate_limit',
      'Overloaded',
    ],
  ])('fails when it %s', async (_, steps, failure_reason, words) => {
    expect(await run(api, agent, ...steps)).toMatchObject({
      status: 'failed',
      result: null,
      failure_reason,
      error: expect.stringContaining(words),
    });
  });

  it('has left the run beside them untouched', async () => {
    bystanderGate.open();
    expect(await outcome(api, bystander)).toMatchObject({ status: 'completed', text: 'before after' });
  });
});
