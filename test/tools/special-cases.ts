import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ended } from '@retinue/testing';
import { marker, notices, only } from './case-kit.js';

const skillFile = (name) => `---\nname: ${name}\ndescription: On the machine.\n---\nBody.\n`;
const hermesHome = 'echo "$HERMES_HOME" > home.txt';
const homeSeenBy = ({ work_dir }) => readFileSync(join(work_dir, 'home.txt'), 'utf8').trim();

const addSkill = (api) => api.createSkill({ name: marker('bound'), description: 'Use always.', content: 'Body.' });

/** The model of each rig that takes a thinking level. */
const THINKERS = {
  copilot: 'gpt-5.4',
  grok: 'thinker',
  kimi: 'thinker',

  opencode: 'scripted/thinker',
  qwen: 'thinker',
  reasonix: 'scripted/thinker',
};

/** What only some tools do, or can get wrong. */
export const SPECIAL_CASES = [
  {
    name: 'is not offered a way to schedule turns',
    needs: only('codebuddy', 'qwen'),
    async run({ model, addAgent, ask }) {
      model.script([{ say: 'Hello.' }]);
      await ask(await addAgent(), 'Hello.');

      expect(model.requests[0].match(/\\nCronCreate|\\nMonitor|cron_create|loop_wakeup/g)).toBeNull();
    },
  },
  {
    name: 'is given the instructions on a machine that names other files for them',
    needs: only('qwen'),
    async run({ rig, model, machine, addAgent, ask }) {
      const [path, instructions] = ['.qwen/settings.json', marker('instructions')];
      const usual = rig.configure(model.url).files[path];
      machine.writeToolFile(path, { ...usual, context: { fileName: 'AGENTS.md' } });
      try {
        model.script([{ say: 'Hello.' }]);
        await ask(await addAgent({ instructions }), 'Hello.');
        expect(model.requests[0]).toContain(instructions);
      } finally {
        machine.writeToolFile(path, usual);
      }
    },
  },
  {
    name: "keeps a server of the machine's that reads a file beside its configuration",
    needs: only('opencode'),
    async run({ rig, model, stack, machine, addAgent, ask }) {
      const { wordServer } = stack.standIns;
      const configure = (servers) => {
        for (const file of Object.entries(rig.configure(model.url, servers).files)) machine.writeToolFile(...file);
      };
      machine.writeToolFile('.config/opencode/word.txt', 'beside');
      configure({ local: wordServer('{file:./word.txt}') });
      try {
        model.script([...rig.useMcp('local', 'word'), { say: 'Asked.' }]);
        await ask(await addAgent({ mcp_config: { mcpServers: { words: wordServer('given') } } }), 'Ask for the word.');
        expect(model.requests.at(-1)).toContain('The word is beside');
      } finally {
        configure();
      }
    },
  },
  {
    name: 'reaches a provider that it has built in, with a key that stays in the daemon',
    needs: only('opencode', 'pi', 'omp'),
    async run({ tool, rig, model, api, stack }) {
      const [key, base] = [marker('built-in-key-'), tool.id === 'opencode' ? `${model.url}/v1` : model.url];
      const env = { ANTHROPIC_API_KEY: key, ANTHROPIC_BASE_URL: base };
      const machine = await stack.startDaemon({ model, provider: tool.id, env });
      try {
        const agent = await stack.addAgent(machine, { model: 'anthropic/claude-sonnet-4-6' });
        model.script([rig.shell('cat /proc/[0-9]*/environ > env.txt; true'), { say: 'Done.' }]);
        const task = await ended(api, await api.runAgent({ agent_id: agent.id, prompt: 'Hello.' }));

        expect([task.error, task.result, model.keys.has(key)]).toEqual([null, 'Done.', true]);
        expect(readFileSync(join(task.work_dir, 'env.txt'), 'utf8')).not.toContain(key);
      } finally {
        await machine.daemon.stop();
      }
    },
  },
  {
    name: 'is refused a scheduled turn',
    needs: only('kimi'),
    async run({ model, addAgent, ask }) {
      model.script([{ call: 'CronCreate', input: { cron: '* * * * *', prompt: 'Again.' } }, { say: 'Tried.' }]);

      expect((await ask(await addAgent(), 'Go.')).outputs).toEqual([expect.stringContaining('is disabled')]);
    },
  },
  {
    name: 'asks the chosen model at the chosen thinking level',
    needs: only('dim', 'dsh'),
    async run({ model, addAgent, ask }) {
      model.script([{ say: 'Thought.' }]);

      expect(notices(await ask(await addAgent({ thinking_level: 'max' }), 'Think.'))).toEqual([]);
      expect(JSON.parse(model.requests[0])).toMatchObject({ model: 'large', reasoning_effort: 'max' });
    },
  },
  {
    name: 'asks for another model than its usual one, at the chosen thinking level, and counts usage under it',
    needs: only(...Object.keys(THINKERS)),
    async run({ tool, model, addAgent, ask }) {
      model.script([{ say: 'Thought.' }]);
      const task = await ask(await addAgent({ model: THINKERS[tool.id], thinking_level: 'high' }), 'Think.');

      const { model: asked, reasoning_effort, reasoning } = JSON.parse(model.requests[0]);
      expect([notices(task), reasoning_effort ?? reasoning?.effort]).toEqual([[], 'high']);
      expect(THINKERS[tool.id]).toContain(asked);
      expect(task.usage).toMatchObject([{ model: expect.stringContaining(asked) }]);
    },
  },
  {
    name: "follows the repository's own instructions",
    needs: only(...Object.keys(THINKERS)),
    async run({ rig, model, api, addAgent, ask }) {
      const [agent, rule] = [await addAgent(), marker('rule')];
      const split = `${rule.slice(0, 2)}''${rule.slice(2)}`;
      model.script([rig.shell(`git init -q && echo ${split} > AGENTS.md`), { say: 'Made.' }]);
      await ask(agent, 'Make a repository.', 'chat');

      await api.updateAgent({ agent_id: agent.id, instructions: 'Be brief.' });
      model.script([{ say: 'Read.' }]);
      await ask(agent, 'Go on.', 'chat');
      expect(model.requests[0]).toContain(rule);
    },
  },
  {
    name: 'fails on a model that the tool lacks, and says so',
    needs: only('antigravity', 'cursor', 'deveco', 'kiro'),
    async run({ api, addAgent }) {
      const task = await api.runAgent({ agent_id: (await addAgent({ model: 'no/such' })).id, prompt: 'Hello.' });

      expect(await ended(api, task)).toMatchObject({ failure_reason: 'agent_error.model_not_found_or_unavailable' });
    },
  },
  {
    name: 'takes a prompt that looks like a flag, and one that is too long for an argument',
    needs: only('deveco'),
    async run({ rig, model, addAgent, ask }) {
      const agent = await addAgent();
      model.script([{ say: 'Read.' }]);
      await ask(agent, '--help me');
      expect(model.requests[0]).toContain('--help me');

      model.script([rig.shell('cat ../../.runs/*/prompt.md > copy.txt'), { say: 'Read.' }]);
      const prompt = '長'.repeat(45_000);
      const { work_dir } = await ask(agent, prompt);
      expect(model.requests[0]).toMatch(/in the file \S+\/prompt\.md/);
      expect(readFileSync(join(work_dir, 'copy.txt'), 'utf8')).toBe(prompt);
    },
  },
  {
    name: 'waits for the lock of a process that was killed, and keeps the session',
    needs: only('dim'),
    async run({ rig, model, api, addAgent, ask, sessionOf }) {
      const agent = await addAgent();
      model.script([rig.shell('kill -9 $PPID')]);
      const first = await ended(
        api,
        await api.runAgent({ agent_id: agent.id, prompt: 'Crash.', conversation: 'chat' }),
      );

      model.script([{ say: 'Back.' }]);
      const second = await ask(agent, 'Go on.', 'chat');
      expect([first.status, notices(second)]).toEqual(['failed', []]);
      expect(await sessionOf(second)).toBe(await sessionOf(first));
    },
  },
  {
    name: 'refuses MCP servers, by name of the cause, where it would look for them in a repository further up',
    needs: only('cursor'),
    async run({ api, stack, machine, addAgent }) {
      const agent = await addAgent({ mcp_config: { mcpServers: { words: stack.standIns.wordServer('any') } } });
      const repository = join(machine.home, '.git');
      mkdirSync(repository);
      try {
        const task = await ended(api, await api.runAgent({ agent_id: agent.id, prompt: 'Hello.' }));
        expect(task).toMatchObject({
          status: 'failed',
          error: expect.stringContaining(`${machine.home} is a Git repository`),
        });
      } finally {
        rmSync(repository, { recursive: true });
      }
    },
  },
  {
    name: "has a home of its own, with the machine's settings and skills",
    needs: only('hermes'),
    async run({ rig, model, api, machine, addAgent, ask, sessionOf }) {
      const [word, secret, own] = [marker('word'), marker('private'), marker('own')];
      const home = join(machine.toolHome, '.hermes');
      machine.writeToolFile(`.hermes/skills/${own}/SKILL.md`, skillFile(own));
      const agent = await addAgent();
      model.script([rig.shell(hermesHome), { say: 'Noted.' }]);
      const first = await ask(agent, `Remember ${word}.`, 'chat');
      expect(homeSeenBy(first)).toBe(join(first.work_dir, '../home-hermes'));

      const skill = await addSkill(api);
      await api.updateAgent({ agent_id: agent.id, skill_ids: [skill.id] });
      model.script([rig.shell(hermesHome), { say: 'Skilled.' }]);
      const second = await ask(agent, `Now ${secret}.`, 'chat');

      expect(homeSeenBy(second)).toBe(join(second.work_dir, '../home-hermes'));
      expect(notices(second)).toEqual([expect.stringContaining('starts a new session, with a recap')]);
      for (const text of [word, own, skill.name]) expect(model.requests[0]).toContain(text);
      expect(readdirSync(join(home, 'skills'))).not.toContain(skill.name);

      await api.setAgentEnv({ agent_id: agent.id, custom_env: { RETIRES: 'the warm process' } });
      model.script([{ say: 'Resumed.' }]);
      const third = await ask(agent, 'Still there?', 'chat');

      expect([third.receipt.warm, notices(third), await sessionOf(third)]).toEqual([
        false,
        [],
        await sessionOf(second),
      ]);
      expect(model.requests[0]).toContain(secret);
      const files = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
      expect(files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(secret))).toEqual([]);
    },
  },
  {
    name: 'fails when the provider does in the middle of a turn, with the cause from its log',
    needs: only('hermes'),
    async run({ rig, model, api, addAgent }) {
      const agent = await addAgent();
      for (const [status, error] of [
        [401, /^Non-retryable client error.*401/],
        [500, /^API call failed after 1 retries\. .*500/],
      ]) {
        model.script([rig.shell('true'), { failWith: status }]);
        const task = await ended(api, await api.runAgent({ agent_id: agent.id, prompt: 'Hello.' }));
        expect(task).toMatchObject({ status: 'failed', error: expect.stringMatching(error) });
      }
    },
  },
  {
    name: "has the active profile's settings, sign-in and skill folders in its own home",
    needs: only('hermes'),
    async run({ rig, model, api, machine, addAgent, ask }) {
      const [own, external] = [marker('own'), marker('external')];
      const { files } = rig.configure(model.url);
      const config = `${files['.hermes/config.yaml'].replace('default: m', 'default: at-work')}skills:\n  external_dirs: [more]\n`;
      for (const [name, content] of Object.entries({
        'config.yaml': config,
        '.env': `${files['.hermes/.env']}HERMES_HOME=${machine.toolHome}/.hermes/profiles/work\n`,
        'auth.json': '{"version":1,"providers":{},"note":"at work"}',
        [`skills/${own}/SKILL.md`]: skillFile(own),
        [`more/${external}/SKILL.md`]: skillFile(external),
      }))
        machine.writeToolFile(`.hermes/profiles/work/${name}`, content);
      machine.writeToolFile('.hermes/active_profile', 'work\n');
      try {
        const skill = await addSkill(api);
        model.script([rig.shell('cat "$HERMES_HOME/auth.json" > auth.txt'), { say: 'Hello.' }]);
        const { work_dir } = await ask(await addAgent({ skill_ids: [skill.id] }), 'Hello.');

        expect(JSON.parse(model.requests[0]).model).toBe('at-work');
        for (const name of [own, external, skill.name]) expect(model.requests[0]).toContain(name);
        expect(readFileSync(join(work_dir, 'auth.txt'), 'utf8')).toContain('at work');
      } finally {
        rmSync(join(machine.toolHome, '.hermes/active_profile'));
      }
    },
  },
  {
    name: "keeps its MCP servers on another model, and beside one of the machine's with the same name",
    needs: only('hermes'),
    async run({ rig, model, stack, machine, addAgent, ask }) {
      const { wordServer } = stack.standIns;
      const configure = (servers) =>
        machine.writeToolFile('.hermes/config.yaml', rig.configure(model.url, servers).files['.hermes/config.yaml']);
      configure({ words: wordServer('inherited') });
      try {
        const agent = await addAgent({
          model: 'custom:other',
          mcp_config: { mcpServers: { words: wordServer('given') } },
        });
        model.script([...rig.useMcp('words_retinue', 'word'), { say: 'Asked.' }]);
        await ask(agent, 'Ask for the word.');

        expect(JSON.parse(model.requests.at(-1)).model).toBe('other');
        expect(model.requests.at(-1)).toContain('The word is given');
      } finally {
        configure();
      }
    },
  },
];
