import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { rigOf } from '@retinue/harnesses/rigs/index';
import { sharedStack } from '@retinue/testing';
import { setUp } from './set-up.js';

let stack, api, skill;
const tools = {};

beforeAll(async () => {
  stack = await sharedStack();
  api = stack.owner.api;
  for (const id of ['kiro', 'cursor', 'deveco', 'claude']) tools[id] = await setUp(stack, rigOf(id));
  skill = await api.createSkill({ name: 'House Style', description: 'Always.', content: 'Body.' });
  await api.putSkillFile({ skill_id: skill.id, path: 'references/words.md', content: 'Words.' });
});
afterAll(async () => {
  await Promise.all(Object.values(tools).map((tool) => tool.stop()));
  await stack?.stop();
});

function doIn({ model, rig, ask }, agent, command) {
  model.script([rig.shell(command), { say: 'Done.' }]);
  return ask(agent, 'Go.', 'chat');
}
const tree = (root) => readdirSync(root, { recursive: true }).map(String).toSorted();
const notices = ({ messages }) => messages.flatMap(({ type, content }) => (type === 'error' ? [content] : []));

describe('skills that a tool reads from the working directory', () => {
  it('stay while its process is warm, and a daemon that was killed removes exactly them', async () => {
    const { machine, addAgent } = tools.kiro;
    const agent = await addAgent({ skill_ids: [skill.id] });
    const { work_dir } = await doIn(tools.kiro, agent, 'echo Mine. > .kiro/skills/house-style/notes.md');
    expect(readFileSync(join(work_dir, '.kiro/skills/house-style/references/words.md'), 'utf8')).toBe('Words.');

    await machine.daemon.stop('SIGKILL');
    await machine.startDaemon();

    expect(tree(work_dir)).toEqual([
      '.kiro',
      '.kiro/skills',
      '.kiro/skills/house-style',
      '.kiro/skills/house-style/notes.md',
    ]);
  });

  it.each([
    [
      'writes over one',
      'echo Mine. > .kiro/skills/house-style/SKILL.md',
      ['.kiro/skills/house-style', '.kiro/skills/house-style/SKILL.md'],
    ],
    [
      'puts a file in the place of one',
      'cd .kiro/skills; rm -r house-style; echo Mine. > house-style',
      ['.kiro/skills/house-style'],
    ],
  ])("give way to the agent's own work when it %s", async (_, command, kept) => {
    const { machine, model, rig, addAgent, ask } = tools.kiro;
    await machine.untilRuntimeIs('online', api);
    model.script([rig.shell(command), { say: 'Done.' }]);
    const task = await ask(await addAgent({ skill_ids: [skill.id] }), 'Go.');

    expect([tree(task.work_dir), notices(task)]).toEqual([['.kiro', '.kiro/skills', ...kept], []]);
  });

  it('are listed from elsewhere when a link is in the way, and nothing behind a link is written or removed', async () => {
    const elsewhere = join(stack.standIns.directory, 'elsewhere');
    mkdirSync(elsewhere, { mode: 0o755 });
    const { model, addAgent } = tools.deveco;
    const agent = await addAgent({ skill_ids: [skill.id] });
    const swap = `node -e 'fs.renameSync(".deveco", "moved"); fs.symlinkSync("moved", ".deveco")'`;
    const { work_dir } = await doIn(tools.deveco, agent, swap);
    expect(existsSync(join(work_dir, 'moved/skills/house-style/SKILL.md'))).toBe(true);

    await doIn(tools.deveco, agent, `rm .deveco && node -e 'fs.symlinkSync("${elsewhere}", ".deveco")'`);
    await doIn(tools.deveco, agent, 'echo');

    expect(tree(elsewhere)).toEqual([]);
    expect(model.requests[0]).toMatch(/house-style: Always\. \(\S+\/\.runs\/\w+\/skills\/house-style\/SKILL\.md\)/);
  });
});

describe('MCP servers', () => {
  const mcp_config = { mcpServers: { words: { command: 'words' } } };

  it("never take the place of a repository's own file", async () => {
    const agent = await tools.cursor.addAgent();
    const { work_dir } = await doIn(tools.cursor, agent, 'mkdir .cursor && echo {} > .cursor/mcp.json');
    await api.updateAgent({ agent_id: agent.id, mcp_config });

    await expect(doIn(tools.cursor, agent, 'echo')).rejects.toThrow('.cursor/mcp.json is needed for this run');
    expect([tree(work_dir), readFileSync(join(work_dir, '.cursor/mcp.json'), 'utf8')]).toEqual([
      ['.cursor', '.cursor/mcp.json'],
      '{}\n',
    ]);
  });

  it('that an agent brought to a tool which takes none are named on the run', async () => {
    const agent = await tools.kiro.addAgent({ mcp_config });
    await api.updateAgent({
      agent_id: agent.id,
      runtime_id: tools.deveco.machine.runtime.id,
      model: tools.deveco.rig.model,
    });
    const task = await doIn(tools.deveco, agent, 'echo');

    expect([task.receipt.mcp_servers, notices(task)]).toEqual([
      [],
      ['The MCP server "words" is left out: DevEco Code takes none from Retinue.'],
    ]);
  });

  it("of the machine's cannot be switched off for a tool whose own are not known", async () => {
    await expect(tools.kiro.addAgent({ inherit_runtime_mcp: false })).rejects.toThrow(
      "Kiro CLI cannot be kept from the machine's MCP servers",
    );
  });

  it("of an enabled plugin reach the real Claude Code beside the agent's, and one that does not start is named", async () => {
    const { machine, model, rig, addAgent, ask } = tools.claude;
    const root = join(machine.toolHome, 'plugin');
    machine.writeToolFile('plugin/.mcp.json', { plugged: stack.standIns.wordServer('in-${CLAUDE_PLUGIN_ROOT}') });
    machine.writeToolFile('.claude/settings.json', { enabledPlugins: { 'words@team': true } });
    machine.writeToolFile('.claude/plugins/installed_plugins.json', {
      version: 2,
      plugins: { 'words@team': [{ scope: 'user', installPath: root }] },
    });
    model.script([...rig.useMcp('plugged', 'word'), { say: 'Done.' }]);

    const task = await ask(await addAgent({ mcp_config }), 'Go.');

    expect(model.requests.at(-1)).toContain(`The word is in-${root}.`);
    expect(notices(task)).toEqual([expect.stringContaining('The MCP server "words" is not available.')]);
  });
});

describe('the real Claude Code', () => {
  it("has its subagents' usage counted on a first, a warm and a resumed turn", async () => {
    const { model, rig, addAgent, ask } = tools.claude;
    const agent = await addAgent();
    const delegate = {
      call: 'Agent',
      input: { description: 'Look', prompt: 'Look.', subagent_type: 'general-purpose' },
    };
    const spent = [];
    for (const TURN of ['one', 'one', 'two', 'two']) {
      await api.setAgentEnv({ agent_id: agent.id, custom_env: { TURN } });
      model.script([delegate, rig.shell('true'), { say: 'Looked.' }, { say: 'Done.' }]);
      const { receipt, usage, messages } = await ask(agent, 'Go.', 'chat');
      expect(messages.filter(({ type }) => type === 'text')).toMatchObject([{ content: 'Done.' }]);
      spent.push([receipt.warm, usage[0].input_tokens]);
    }

    expect(spent).toEqual([
      [false, 400],
      [true, 400],
      [false, 400],
      [true, 400],
    ]);
  });

  it("is signed in by the machine's subscription, and loads an installed plugin's skill", async () => {
    const { model, ask } = tools.claude;
    const machine = await stack.startDaemon({ model, env: { ANTHROPIC_API_KEY: undefined } });
    const [market, plugin] = ['.claude/plugins/marketplaces/team', '.claude/plugins/cache/team/style/1.0.0'];
    const [installLocation, installPath] = [market, plugin].map((path) => join(machine.toolHome, path));
    const tokens = { accessToken: 'the-access-token', refreshToken: 'the-refresh-token', expiresAt: 4e12 };
    const files = {
      '.claude/.credentials.json': { claudeAiOauth: { ...tokens, scopes: ['user:inference'] } },
      '.claude/settings.json': { enabledPlugins: { 'style@team': true } },
      '.claude/plugins/known_marketplaces.json': {
        team: { source: { source: 'github', repo: 'team/plugins' }, installLocation, lastUpdated: new Date() },
      },
      '.claude/plugins/installed_plugins.json': {
        version: 2,
        plugins: { 'style@team': [{ scope: 'user', version: '1.0.0', installPath }] },
      },
      [`${market}/.claude-plugin/marketplace.json`]: {
        name: 'team',
        owner: { name: 'Team' },
        plugins: [{ name: 'style', source: './style' }],
      },
      [`${plugin}/.claude-plugin/plugin.json`]: { name: 'style', version: '1.0.0' },
      [`${plugin}/skills/plugged/SKILL.md`]: '---\nname: plugged\ndescription: From a plugin.\n---\nBody.\n',
    };
    for (const file of Object.entries(files)) machine.writeToolFile(...file);
    model.script([{ say: 'Done.' }]);
    await ask(await stack.addAgent(machine), 'Go.');

    expect([...model.keys]).toEqual([tokens.accessToken]);
    expect(model.requests[0]).toContain('style:plugged');
  });

  it('is offered nothing that would start a turn after its run has ended', async () => {
    const { model, addAgent } = tools.claude;
    await doIn(tools.claude, await addAgent(), 'true');
    const { tools: offered, messages } = JSON.parse(model.requests[0]);
    const names = [...offered.map(({ name }) => name), ...JSON.stringify(messages).split('\\n')];

    expect(names).toEqual(expect.arrayContaining(['Bash', 'WebFetch']));
    expect(names.filter((name) => /^(CronCreate|Monitor|ScheduleWakeup|Workflow)$/.test(name))).toEqual([]);
  });
});
