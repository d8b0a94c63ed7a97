import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { rigOf } from '@retinue/harnesses/rigs/index';
import { listenOnLoopback, outcome, ScriptedModel, sharedStack } from '@retinue/testing';

const { shell, configure } = rigOf('codex');

let stack, model, machine, api, config;

beforeAll(async () => {
  model = await ScriptedModel.start();
  stack = await sharedStack();
  machine = await stack.startDaemon({ model, provider: 'codex' });
  api = stack.owner.api;
  config = configure(model.url).files['.codex/config.toml'];
});
beforeEach(() => machine.writeToolFile('.codex/config.toml', config));
afterAll(() => Promise.all([stack?.stop(), model?.stop()]));

const own = (name) => join(machine.toolHome, '.codex', name);

function tokens(version, secondsLeft) {
  const claims = {
    sub: 'one',
    exp: Math.floor(Date.now() / 1_000) + secondsLeft,
    'https://api.openai.com/auth': { chatgpt_account_id: 'one', chatgpt_plan_type: 'plus' },
  };
  const jwt = `${[{ alg: 'none' }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}.c2ln`;
  return { id_token: jwt, access_token: jwt, refresh_token: `refresh-token-${version}` };
}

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

  it.each(['auto', 'none'])(
    'refreshes an expired sign-in once for several runs, with isolation %s',
    async (isolation) => {
      const spent = [];
      const issuer = createServer((request, response) => {
        void json(request).then(({ refresh_token }) => {
          const isReused = spent.includes(refresh_token);
          spent.push(refresh_token);
          response.writeHead(isReused ? 401 : 200, { 'content-type': 'application/json' });
          response.end(
            JSON.stringify(isReused ? { error: { code: 'refresh_token_reused' } } : tokens(spent.length, 3_600)),
          );
        });
      });
      const issuerUrl = await listenOnLoopback(issuer);
      const env = {
        CODEX_REFRESH_TOKEN_URL_OVERRIDE: issuerUrl,
        RETINUE_DAEMON_PASS_ENV: 'CODEX_REFRESH_TOKEN_URL_OVERRIDE',
        RETINUE_DAEMON_ALLOW_HOSTS: new URL(issuerUrl).host,
        RETINUE_DAEMON_ISOLATION: isolation,
      };
      const signedIn = await stack.startDaemon({ model, provider: 'codex', env, account: 'ordinary' });
      const subscribed = config.replace(/env_key = .*/, 'requires_openai_auth = true');
      signedIn.writeToolFile('.codex/config.toml', `chatgpt_base_url = "${model.url}"\n${subscribed}`);
      const saved = {
        auth_mode: 'chatgpt',
        tokens: { ...tokens(0, -60), account_id: 'one' },
        last_refresh: '2020-01-01T00:00:00Z',
      };
      signedIn.writeToolFile('.codex/auth.json', saved);
      const agents = await Promise.all([1, 2, 3].map(() => stack.addAgent(signedIn)));

      model.script([{ say: 'Done.' }]);
      const tasks = await Promise.all(
        agents.map(async ({ id }) => outcome(api, await api.runAgent({ agent_id: id, prompt: 'Go.' }))),
      );
      issuer.close().closeAllConnections();

      expect([tasks.map(({ result }) => result), spent]).toEqual([['Done.', 'Done.', 'Done.'], ['refresh-token-0']]);
      const now = JSON.parse(readFileSync(join(signedIn.toolHome, '.codex/auth.json'), 'utf8'));
      expect([now.tokens.refresh_token, [...model.keys]]).toEqual(['refresh-token-1', [now.tokens.access_token]]);
    },
  );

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
    rmSync(own('config.toml'));
    symlinkSync(machine.profile.path('config.json'), own('config.toml'));
    const task = await ask(agent, 'cat "$CODEX_HOME/config.toml"');
    rmSync(own('config.toml'));

    expect(task).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('not a file that the tool may read'),
    });
  });
});
