import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { commandLineOf, processesWith, signal } from '@retinue/processes';
import { ended, outcome, reached, script, sharedStack, until } from '@retinue/testing';

let stack, api, machine;

beforeAll(async () => {
  stack = await sharedStack();
  api = stack.owner.api;
  machine = await stack.startDaemon({ env: { RETINUE_DAEMON_MAX_CONCURRENT_TASKS: '1' } });
});
afterAll(() => stack?.stop());

const begin = (agent, steps, conversation = 'chat') =>
  api.runAgent({ agent_id: agent.id, conversation, prompt: script(...steps, { stay: true }) });
const turn = async (agent, steps = [], conversation) => outcome(api, await begin(agent, steps, conversation));
const isAlive = ({ id }) => processesWith('RETINUE_TASK_ID', id).length > 0;
const status = async (of) => (await of.cli(['daemon', 'status', '--output', 'json'])).json();
const resumed = ({ outputs }) => JSON.parse(outputs[0]).includes('--resume');
const FAIL = { result: 'Overloaded', is_error: true, api_error_status: 529 };

describe('a warm process', () => {
  it('serves the next turn of its conversation, and holds no slot meanwhile', async () => {
    const agent = await stack.addAgent(machine, { max_concurrent_tasks: 1 });
    const first = await turn(agent);
    const other = await turn(agent, [], 'another');
    const second = await turn(agent);

    expect([first, other, second].map(({ receipt }) => receipt.warm)).toEqual([false, false, true]);
    expect([first, other, second].map(isAlive)).toEqual([true, true, false]);
  });

  it('is not kept for a run that no other can follow, after a failure, or once it has scheduled work', async () => {
    const agent = await stack.addAgent(machine);
    const oneOff = await ended(api, await api.runAgent({ agent_id: agent.id, prompt: script({ stay: true }) }));
    const scheduling = await turn(agent, [{ call: 'scheduler_create', output: 'Made.' }], 'another');
    expect([oneOff, await turn(agent, [FAIL]), scheduling].map(isAlive)).toEqual([false, false, false]);
  });

  it.each([
    ['instructions', (agent_id) => api.updateAgent({ agent_id, instructions: 'New.' })],
    ['model', (agent_id) => api.updateAgent({ agent_id, model: 'opus' })],
    ['arguments', (agent_id) => api.updateAgent({ agent_id, custom_args: ['--bare'] })],
    ['variables', (agent_id) => api.setAgentEnv({ agent_id, custom_env: { A: 'b' } })],
    ['MCP servers', (agent_id) => api.updateAgent({ agent_id, mcp_config: { mcpServers: { a: { command: 'a' } } } })],
    [
      'skills',
      async (agent_id) =>
        api.updateAgent({ agent_id, skill_ids: [(await api.createSkill({ name: 'One', content: 'Body.' })).id] }),
    ],
  ])('is retired when the %s change, and the session goes on', async (_, change) => {
    const agent = await stack.addAgent(machine);
    const first = await turn(agent);
    await change(agent.id);
    const second = await turn(agent, [{ show: 'args' }]);

    expect([second.receipt.warm, resumed(second), isAlive(first)]).toEqual([false, true, false]);
  });

  it('stays through a change that it is not given', async () => {
    const agent = await stack.addAgent(machine);
    await turn(agent);
    await api.updateAgent({ agent_id: agent.id, description: 'For people.', max_concurrent_tasks: 2 });
    expect((await turn(agent)).receipt.warm).toBe(true);
  });

  it('is retired by a turn that another person starts', async () => {
    const colleague = await stack.addPerson();
    const access = { permission_mode: 'public_to', invocation_targets: [{ target_type: 'workspace' }] };
    const agent = await stack.addAgent(
      await stack.startDaemon({ env: { STAND_IN_STAYS: '1', RETINUE_DAEMON_PASS_ENV: 'STAND_IN_*' } }),
      access,
    );
    const issue = await api.createIssue({
      title: 'Shared',
      assignee_type: 'agent',
      assignee_id: agent.id,
      no_start: true,
    });
    const warmth = [];
    for (const person of [stack.owner, stack.owner, colleague, colleague]) {
      await person.api.addComment({ issue_id: issue.id, content: 'Again.' });
      const latest = await until('the run', async () => {
        const { items } = await api.listTasks({ agent_id: agent.id });
        return items.length > warmth.length && items[0];
      });
      warmth.push((await ended(api, latest)).receipt.warm);
    }
    expect(warmth).toEqual([false, true, false, true]);
  });

  it('has a token that is masked, and honoured only while a task that it serves is active', async () => {
    const agent = await stack.addAgent(machine);
    const first = await turn(agent, [{ shell: 'echo "$RETINUE_TOKEN" > token' }]);
    const asRun = stack.client(readFileSync(join(first.work_dir, 'token'), 'utf8').trim(), stack.owner.workspaceId);
    const tryToken = () =>
      asRun.listTasks({}).then(
        () => 'honoured',
        ({ code }) => code,
      );
    const during = async () => {
      const gate = stack.standIns.gate();
      const task = await begin(agent, [{ shell: 'cat token' }, gate]);
      await reached(api, task, 'running');
      const answer = await tryToken();
      gate.open();
      return [answer, (await outcome(api, task)).outputs[0].trim()];
    };

    expect(await tryToken()).toBe('unauthenticated');
    expect(await during()).toEqual(['honoured', '[masked]']);
    expect(await tryToken()).toBe('unauthenticated');
    await api.updateAgent({ agent_id: agent.id, instructions: 'Retires it.' });
    expect((await during())[0]).toBe('unauthenticated');
  });

  it('is replaced on the same session if it dies while it waits', async () => {
    const agent = await stack.addAgent(machine);
    const first = await turn(agent);
    for (const pid of processesWith('RETINUE_TASK_ID', first.id)) signal(pid, 'SIGKILL');
    const second = await turn(agent, [{ show: 'args' }]);

    expect([second.status, second.receipt.warm, resumed(second)]).toEqual(['completed', false, true]);
  });

  it('is replaced on the same session if it hangs while it waits', async () => {
    const env = { RETINUE_AGENT_IDLE_WATCHDOG: '6s', RETINUE_DAEMON_STOP_GRACE: '100ms' };
    const agent = await stack.addAgent(await stack.startDaemon({ env }));
    const first = await turn(agent);
    for (const pid of processesWith('RETINUE_TASK_ID', first.id))
      if (/^\S*node /.test(commandLineOf(pid))) signal(pid, 'SIGSTOP');
    const second = await turn(agent, [{ show: 'args' }]);

    expect([second.status, second.receipt.warm, resumed(second)]).toEqual(['completed', false, true]);
  });

  it('ends after its time, and takes its files with it', async () => {
    const shortLived = await stack.startDaemon({ env: { RETINUE_DAEMON_WARM_FOR: '300ms' } });
    const task = await turn(await stack.addAgent(shortLived, { instructions: 'In a file.' }));

    await until('its files to go', () => readdirSync(join(task.work_dir, '../../.runs')).length === 0);
    expect([isAlive(task), (await status(shortLived)).warm_processes]).toEqual([false, 0]);
  });

  it('gives way, the longest idle first, when those that wait pass their memory', async () => {
    const small = await stack.startDaemon();
    const agent = await stack.addAgent(small);
    const measured = await turn(agent);
    const size = await until('its size', async () => (await status(small)).warm_memory_mb);
    await small.daemon.stop();
    expect(isAlive(measured)).toBe(false);
    await small.startDaemon({ RETINUE_DAEMON_WARM_MEMORY_MB: String(Math.round(size * 2.5)) });

    const [oldest, middle] = [await turn(agent, [], 'a'), await turn(agent, [], 'b')];
    await turn(agent, [], 'a');
    const newest = await turn(agent, [], 'c');

    await until('one to give way', () => !isAlive(middle));
    expect([oldest, newest].map(isAlive)).toEqual([true, true]);
  });

  it.each(['auto', 'none'])(
    'with isolation %s, keeps no child of its last turn, and does not outlive a killed daemon',
    async (isolation) => {
      const env = {
        RETINUE_DAEMON_ISOLATION: isolation,
        RETINUE_WORKSPACES_ROOT: join(stack.standIns.directory, isolation),
      };
      const killed = await stack.startDaemon({ env });
      const agent = await stack.addAgent(killed, { instructions: 'In a file.' });
      const quiet = await turn(agent);
      const ownCount = processesWith('RETINUE_TASK_ID', quiet.id).length;

      const busy = await turn(agent, [
        { helper: 'one' },
        { helper: 'two', detached: true },
        { shell: 'sleep 600 >/dev/null 2>&1 &' },
        { ignoreSigterm: true },
      ]);
      expect([busy.receipt.warm, processesWith('RETINUE_TASK_ID', quiet.id).length]).toEqual([true, ownCount]);

      await killed.daemon.stop('SIGKILL');
      await killed.startDaemon();
      expect([isAlive(quiet), existsSync(join(env.RETINUE_WORKSPACES_ROOT, '.runs', quiet.id.slice(-12)))]).toEqual([
        false,
        false,
      ]);
    },
  );
});

it("names a failure by the last words of a tool's long log", async () => {
  const stderr = `${'Loading.\n'.repeat(300)}Not logged in`;
  const task = await turn(await stack.addAgent(machine), [{ stderr }, { exit: 1 }]);
  expect(task.failure_reason).toBe('agent_error.provider_auth_or_access');
});

describe('a session', () => {
  const newSession = expect.objectContaining({
    type: 'error',
    content: expect.stringContaining('starts a new session'),
  });

  it('is retired after three failures in a row, whatever they say, and not before', async () => {
    const agent = await stack.addAgent(machine);
    const wasResumed = [];
    for (const steps of [[FAIL], [FAIL], [], [FAIL], [FAIL], [{ exit: 3 }], [], [FAIL], []]) {
      await api.updateAgent({ agent_id: agent.id, instructions: `Turn ${wasResumed.length}` });
      wasResumed.push(resumed(await turn(agent, [{ show: 'args' }, ...steps])));
    }
    expect(wasResumed).toEqual([false, true, true, true, true, true, false, true, true]);
  });

  it('is not resumed after an overflow, and the next is told the first turn and the latest', async () => {
    const agent = await stack.addAgent(machine);
    for (const name of ['first', 'second', 'third', 'fourth', 'fifth', 'sixth'])
      await turn(agent, [{ result: `${name}-answer ${'x'.repeat(12_000)}` }]);
    await turn(agent, [{ result: 'Prompt is too long', is_error: true }]);

    const next = await turn(agent, [{ show: 'args' }, { show: 'prompt' }]);

    expect([resumed(next), next.messages[0]]).toEqual([false, newSession]);
    expect([
      ...new Set(JSON.parse(next.outputs[1]).match(/\w+(?=-answer)|\d turns are left out|without an answer/g)),
    ]).toEqual(['first', '2 turns are left out', 'fourth', 'fifth', 'sixth', 'without an answer']);
  });

  it('is left behind when its model is cleared, as it would keep that model', async () => {
    const agent = await stack.addAgent(machine, { model: 'opus' });
    await turn(agent);
    await api.updateAgent({ agent_id: agent.id, model: '' });
    const next = await turn(agent, [{ show: 'args' }]);

    expect([resumed(next), next.messages[0]]).toEqual([false, newSession]);
  });

  it('is left behind in the same run when it reports success and gives nothing', async () => {
    const agent = await stack.addAgent(machine);
    await turn(agent);
    const task = await turn(agent, [{ onResume: [{ result: '' }] }]);

    expect(task).toMatchObject({ status: 'completed', result: 'done', messages: [newSession] });
  });

  it('fails when a new one gives nothing either, but not after a tool call', async () => {
    const agent = await stack.addAgent(machine);
    expect(await turn(agent, [{ call: 'Edit', output: 'Edited.' }, { result: '' }])).toMatchObject({
      status: 'completed',
    });
    expect(await turn(agent, [{ result: ' ' }])).toMatchObject({
      status: 'failed',
      failure_reason: 'agent_error.empty_or_unparseable_output',
    });
  });

  it('is not begun again once the tool has made a call', async () => {
    const agent = await stack.addAgent(machine);
    await turn(agent);
    const refusal = { result: 'No conversation found with session ID', is_error: true };
    const task = await turn(agent, [{ shell: 'echo >> times' }, refusal]);

    expect([task.status, readFileSync(join(task.work_dir, 'times'), 'utf8')]).toEqual(['failed', '\n']);
  });
});
