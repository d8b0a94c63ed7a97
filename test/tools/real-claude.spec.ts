import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isRoot } from '@retinue/processes';
import { outcome, PROCESS_NAMES, ScriptedModel, Stack } from '@retinue/testing';

let stack, model, machine, api;

beforeAll(async () => {
  model = await ScriptedModel.start();
  stack = await Stack.start({ separate: true });
  machine = await stack.startDaemon({ model });
  api = stack.owner.api;
});
afterAll(() => Promise.all([stack?.stop(), model?.stop()]));

const ask = async (agent, prompt, conversation) =>
  outcome(api, await api.runAgent({ agent_id: agent.id, prompt, conversation }));

describe('the real Claude Code, with every service in its own process', () => {
  it.each([
    ['tools: Read, Write, AskUserQuestion\ndisallowedTools: Write', ['Read']],
    ['tools: []', []],
  ])('keeps to the tools of an imported agent with %j', async (restriction, tools) => {
    const content = `---\nname: Only ${tools.length}\n${restriction}\n---\nRead.`;
    const { agent } = await api.importAgent({ content, runtime_id: machine.runtime.id });
    model.script([{ say: 'Done.' }]);

    expect(await ask(agent, 'Go.')).toMatchObject({ status: 'completed' });
    // The model keeps only the requests that offer it a tool.
    const offered = model.requests.flatMap((request) => JSON.parse(request).tools.map(({ name }) => name));
    expect(offered.filter((name) => name !== 'DeferredToolPlaceholder')).toEqual(tools);
  });

  it('gets the instructions, a variable and an MCP server, and never the description', async () => {
    const agent = await stack.addAgent(machine, {
      name: 'Frontend Reviewer',
      description: 'description-marker',
      instructions: 'instructions-marker',
      model: 'claude-sonnet-4-6',
      custom_env: { REVIEW_KEY: 'variable-marker' },
      mcp_config: {
        mcpServers: { words: { command: 'node', args: [stack.standIns.mcpServer], env: { WORD: 'mcp-marker' } } },
      },
    });
    const dumpAllItWasGiven =
      'env > given.txt; cat /proc/[0-9]*/cmdline ../../.runs/*/{instructions.md,mcp.json} >> given.txt; echo "$REVIEW_KEY"';
    model.script([
      { call: 'Write', input: { file_path: 'review.md', content: 'Looks good.\n' } },
      { call: 'Bash', input: { command: dumpAllItWasGiven } },
      { call: 'mcp__words__word', input: {} },
      { say: 'The review is written.' },
    ]);

    const task = await ask(agent, 'Review the toolbar.');

    expect(task).toMatchObject({
      status: 'completed',
      result: 'The review is written.',
      text: 'The review is written.',
    });
    expect(readFileSync(join(task.work_dir, 'review.md'), 'utf8')).toBe('Looks good.\n');
    expect(task.receipt).toEqual({
      agent_revision: 1,
      provider: 'claude',
      model: 'claude-sonnet-4-6',
      skills: [],
      mcp_servers: ['words'],
      variables: ['REVIEW_KEY'],
      originator_id: stack.owner.id,
      runtime_name: machine.runtime.name,
      tool_version: '2.1.358',
      isolation: 'bubblewrap',
      warm: false,
      sandbox: expect.objectContaining({ network: 'internet', trusted: false }),
    });
    expect(task.usage).toMatchObject([{ model: 'claude-sonnet-4-6', input_tokens: 400, output_tokens: 40 }]);

    const given = readFileSync(join(task.work_dir, 'given.txt'), 'utf8');
    expect(model.requests[0]).toContain('instructions-marker');
    expect(model.requests.at(-1)).toContain('The word is mcp-marker.');
    expect(given).toContain('REVIEW_KEY=variable-marker');
    expect(given).toContain('instructions-marker');
    expect(given + model.requests.join()).not.toContain('description-marker');
    expect(task.outputs.slice(1)).toEqual(['[masked]', 'The word is [masked].']);
    expect(new Set(PROCESS_NAMES.map((name) => stack.processes[name].pid)).size).toBe(PROCESS_NAMES.length);
  });

  it('resumes a conversation with the current instructions, out of sight of other conversations', async () => {
    const agent = await stack.addAgent(machine, { instructions: 'first-instructions' });
    model.script([{ say: 'Noted.' }]);
    const first = await ask(agent, 'Remember the word marmalade.', 'chat');

    await api.updateAgent({ agent_id: agent.id, instructions: 'second-instructions' });
    model.script([{ say: 'Marmalade.' }]);
    const second = await ask(agent, 'Which word?', 'chat');

    expect(second).toMatchObject({ status: 'completed', work_dir: first.work_dir });
    expect(model.requests[0]).toContain('Remember the word marmalade.');
    expect(model.requests[0]).toContain('second-instructions');
    expect(model.requests[0]).not.toContain('first-instructions');

    // Earlier releases stored sessions there too.
    expect(readdirSync(join(first.work_dir, '../tool-projects'), { recursive: true }).join()).toContain('.jsonl');

    const search = 'grep -rls "word [m]armalade" ~/.claude ../.. | grep -c .';
    model.script([{ call: 'Bash', input: { command: `${search} || true` } }, { say: 'Searched.' }]);
    expect((await ask(agent, 'Look around.')).outputs).toEqual(['0']);
    model.script([{ call: 'Bash', input: { command: search } }, { say: 'Searched.' }]);
    expect(Number((await ask(agent, 'Look around.', 'chat')).outputs[0])).toBeGreaterThan(0);
  });

  it("loads the agent's skills, and not one of the machine's that it is kept from", async () => {
    const home = isRoot() ? join(machine.home, 'retinue_workspaces/.home') : machine.home;
    for (const name of ['machine-shown', 'machine-hidden']) {
      mkdirSync(join(home, '.claude/skills', name), { recursive: true });
      writeFileSync(
        join(home, '.claude/skills', name, 'SKILL.md'),
        `---\nname: ${name}\ndescription: On the machine.\n---\nBody.\n`,
      );
    }
    const skill = await api.createSkill({
      name: 'House Style',
      description: 'Use: always.',
      content: 'skill-body-marker',
    });
    const agent = await stack.addAgent(machine, { skill_ids: [skill.id], disabled_runtime_skills: ['machine-hidden'] });
    model.script([{ call: 'Skill', input: { skill: 'house-style' } }, { say: 'Styled.' }]);

    expect(await ask(agent, 'Write in the house style.')).toMatchObject({ status: 'completed' });
    expect(model.requests[0]).toContain('house-style: Use: always.');
    expect(model.requests[0]).toContain('machine-shown');
    expect(model.requests[0]).not.toContain('machine-hidden');
    expect(model.requests[1]).toContain('skill-body-marker');
  });

  it('lists its models without calling one', async () => {
    model.script([{ failWith: 500 }]);
    const { models } = await api.listRuntimeModels({ runtime_id: machine.runtime.id, refresh: true });

    expect(models).toContainEqual({
      id: 'opus',
      label: 'Opus',
      thinking_levels: ['low', 'medium', 'high', 'xhigh', 'max'],
      service_tiers: [],
    });
    expect(model.requests).toEqual([]);
  });
});

describe.each(PROCESS_NAMES)('the %s process', (name) => {
  it('serves probes and metrics, logs JSON, and stops cleanly', async () => {
    const program = stack.processes[name];
    const port = await program.prints(/"probe_port":(\d+)/);
    const get = async (path) => (await fetch(`http://127.0.0.1:${port}${path}`)).text();

    expect([await get('/healthz'), await get('/readyz')]).toEqual(['ok\n', 'ready\n']);
    expect(await get('/metrics')).toMatch(name === 'gateway' ? /process_cpu_seconds_total/ : /retinue_request_seconds/);
    expect(await program.stop()).toBe(0);
    const lines = program.output
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(lines.at(-1)).toMatchObject({ level: 'info', service: name, msg: 'stopped' });
    expect(lines.filter(({ level }) => level === 'error')).toEqual([]);
  });
});
