import { existsSync, lstatSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { rigOf } from '@retinue/harnesses/rigs/index';
import { outcome, ScriptedModel, Stack } from '@retinue/testing';

const { shell, configure } = rigOf('codex');

let stack, model, machine, api, config;

beforeAll(async () => {
  model = await ScriptedModel.start();
  stack = await Stack.start();
  machine = await stack.startDaemon({ model, provider: 'codex' });
  api = stack.owner.api;
  config = configure(model.url).files['.codex/config.toml'];
});
beforeEach(() => machine.writeToolFile('.codex/config.toml', config));
afterAll(() => Promise.all([stack?.stop(), model?.stop()]));

const own = (name) => join(machine.toolHome, '.codex', name);

async function ask(agent, command, conversation) {
  model.script([...(command ? [shell(command)] : []), { say: 'Done.' }]);
  return outcome(api, await api.runAgent({ agent_id: agent.id, prompt: 'Go.', conversation }));
}

describe("the real Codex, in its conversation's own home", () => {
  it("writes nothing to the machine's, and is given the same home again", async () => {
    const skill = await api.createSkill({ name: 'House Style', content: 'Body.' });
    const agent = await stack.addAgent(machine, { skill_ids: [skill.id], instructions: 'Be brief.' });
    const before = readdirSync(own('.'), { recursive: true });
    const homes = [];
    for (const conversation of ['one', 'two', 'one']) {
      await api.setAgentEnv({ agent_id: agent.id, custom_env: { TURN: String(homes.length) } });
      homes.push((await ask(agent, 'ls -d "$CODEX_HOME"/skills/house-style', conversation)).outputs[0]);
    }

    expect(homes[0]).toMatch(/home-codex\/skills\/house-style\n$/);
    expect([homes[1] === homes[0], homes[2] === homes[0]]).toEqual([false, true]);
    expect(readdirSync(own('.'), { recursive: true })).toEqual(before);
    expect(readFileSync(own('config.toml'), 'utf8')).toBe(config);
  });

  it.each([
    ['in place', 'fs.writeFileSync(path, text)'],
    ['by renaming', 'fs.writeFileSync(path + 1, text); fs.renameSync(path + 1, path)'],
  ])("shares the machine's sign-in, also when a refreshed one is saved %s", async (_, save) => {
    machine.writeToolFile('.codex/auth.json', { OPENAI_API_KEY: 'before' });
    const refresh = `const path = process.env.CODEX_HOME + "/auth.json", text = fs.readFileSync(path, "utf8").replace("before", "after"); ${save}`;
    const task = await ask(await stack.addAgent(machine), `node -e '${refresh}'`, 'chat');

    expect(JSON.parse(readFileSync(own('auth.json'), 'utf8'))).toEqual({ OPENAI_API_KEY: 'after' });
    expect(lstatSync(join(task.work_dir, '../home-codex/auth.json')).isSymbolicLink()).toBe(true);
  });

  it("keeps the provider's key from commands, and leaves no server's credential on disk", async () => {
    const mcp_config = { mcpServers: { words: stack.standIns.wordServer('a-credential-of-the-server') } };
    const task = await ask(await stack.addAgent(machine, { mcp_config }), 'echo "<$OPENAI_API_KEY>"');

    expect(task.outputs).toEqual(['<>\n']);
    expect(existsSync(join(task.work_dir, '../home-codex/config.toml'))).toBe(false);
  });

  it('is given a level and a tier, and says what it would ignore', async () => {
    const mcp_config = {
      mcpServers: {
        old: { type: 'sse', url: 'http://127.0.0.1:9/sse' },
        bare: { command: 'node', args: [stack.standIns.mcpServer, '${UNSET}'] },
      },
    };
    const plain = await ask(await stack.addAgent(machine, { thinking_level: 'high', service_tier: 'priority' }));
    expect([JSON.parse(model.requests[0]), plain.messages]).toMatchObject([
      { reasoning: { effort: 'high' }, service_tier: 'priority' },
      [{ type: 'text' }],
    ]);

    const task = await ask(
      await stack.addAgent(machine, { thinking_level: 'minimal', service_tier: 'unheard', mcp_config }),
    );
    expect(task.messages.flatMap(({ type, content }) => (type === 'error' ? [content] : [])).toSorted()).toEqual([
      'The MCP server "bare" names a variable that is not set: UNSET.',
      'The MCP server "old" is left out: Codex takes none over SSE.',
      'gpt-5.5 does not offer the service tier "unheard".',
      'gpt-5.5 does not offer the thinking level "minimal".',
    ]);
  });

  it.each([
    ['a byte order mark and CRLF', (text) => `\uFEFF# Mine\r\n${text.replaceAll('\n', '\r\n')}`],
    ["the desktop app's entries", (text) => `${text}\n[[skills.config]]\nname = "x"\nenabled = true\n`],
  ])('reads a configuration with %s', async (_, saved) => {
    machine.writeToolFile('.codex/config.toml', saved(config));
    expect(await ask(await stack.addAgent(machine))).toMatchObject({ status: 'completed' });
  });

  it('keeps its session through a run in which no session can be opened', async () => {
    const agent = await stack.addAgent(machine);
    await ask(agent, 'echo earlier-output', 'chat');
    const configure = (mcpServers) => api.updateAgent({ agent_id: agent.id, mcp_config: { mcpServers } });
    await configure({ broken: { command: 'no-such-program', required: true } });
    expect((await ask(agent, '', 'chat')).error).toContain('required MCP servers');
    await configure({});

    expect((await ask(agent, '', 'chat')).messages).toMatchObject([{ type: 'text' }]);
    expect(model.requests[0]).toContain('earlier-output');
  });

  it('names a configuration that is broken, and does not quote it', async () => {
    machine.writeToolFile('.codex/config.toml', 'key = "a-credential');
    const { failure_reason, error } = await ask(await stack.addAgent(machine));

    expect([failure_reason, error]).toEqual([
      'agent_error.missing_config',
      `${own('config.toml')} cannot be parsed. Mend it, or move it away.`,
    ]);
  });

  it('is not handed what it is kept from, by a link in the place of a file that the daemon copies', async () => {
    const agent = await stack.addAgent(machine);
    await ask(agent, 'rm ~/.codex/config.toml');
    symlinkSync(machine.profile.path('config.json'), own('config.toml'));
    const task = await ask(agent, 'cat "$CODEX_HOME/config.toml"');
    rmSync(own('config.toml'));

    expect(task).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('not a file that the tool may read'),
    });
  });
});
