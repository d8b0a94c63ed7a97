import { existsSync, lstatSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { canHideSkills } from '@retinue/harnesses';
import { MODEL_KEY } from '@retinue/harnesses/rigs/index';
import { processesWith } from '@retinue/processes';
import { ended, outcome, processesNamed, until } from '@retinue/testing';
import { marker, notices } from './case-kit.js';
import { remoteWordServer } from './remote-word-server.js';

const skillFile = (name, description) => `---\nname: ${name}\ndescription: ${description}\n---\nBody.\n`;

/** Every file and folder, with its mode and its bytes. */
const snapshot = (root) =>
  Object.fromEntries(
    readdirSync(root, { recursive: true }).map((name) => {
      const stats = lstatSync(join(root, name));
      return [name, `${stats.mode} ${stats.isFile() ? readFileSync(join(root, name), 'base64') : ''}`];
    }),
  );

const tokens = ({ usage = [] }) =>
  ['input_tokens', 'output_tokens'].map((name) => usage.reduce((sum, entry) => sum + entry[name], 0));

/** What every tool must do. A case's `needs` says, from the descriptor alone, whether it applies. */
export const CASES = [
  {
    name: 'answers, makes a tool call, and is given the instructions and the variables',
    async run({ tool, rig, model, addAgent, ask }) {
      // Some tools take a word that starts with "@" for a file to import.
      const [mention, description] = [marker('@mention'), marker('description')];
      const agent = await addAgent({
        instructions: `Ask ${mention} first.`,
        description,
        custom_env: { DEMO_HOST: 'demo.example.com', DEMO_TOKEN: 'a-secret-for-the-demo' },
      });
      model.script([
        rig.shell('echo "$DEMO_HOST $DEMO_TOKEN" > seen.txt; echo shell-41 | sed s/1/2/'),
        { say: 'All done.' },
      ]);

      const task = await ask(agent, '/login returns 500');

      expect(task).toMatchObject({ status: 'completed', result: 'All done.', receipt: { provider: tool.id } });
      expect(task.text.trim()).toBe('All done.');
      expect(notices(task)).toEqual([]);
      expect(readFileSync(join(task.work_dir, 'seen.txt'), 'utf8')).toBe('demo.example.com a-secret-for-the-demo\n');
      expect(model.requests[0]).toContain('/login returns 500');
      expect(model.requests[0]).toContain(mention);
      expect(model.requests.join()).not.toContain(description);
      expect(tokens(task)).toEqual(tool.reportsUsage === false ? [0, 0] : [200, 20]);
      const calls = task.messages.filter(({ type }) => type.startsWith('tool_'));
      const shown = [
        { type: 'tool_use', call_id: calls[0]?.call_id },
        { type: 'tool_result', call_id: calls[0]?.call_id, output: expect.stringContaining('shell-42') },
      ];
      expect(calls).toMatchObject(tool.protocol.hidesCalls ? [] : shown);
      expect(JSON.stringify(calls[0]?.input ?? 'seen.txt')).toContain('seen.txt');
      expect(processesWith('RETINUE_TASK_ID', task.id)).toEqual([]);
    },
  },
  {
    name: "has no model key in its variables or files, and nothing of the owner's sessions or other tools",
    async run({ tool, rig, model, machine, addAgent, ask }) {
      const word = marker('private');
      for (const path of ['sessions/old.json', 'history.jsonl', 'settings.json.bak'])
        machine.writeToolFile(join(tool.home.path, path), JSON.stringify({ word }));
      machine.writeToolFile('.another-tool/auth.json', { word });
      // Split, so that the tool's own record of the command does not match.
      const sought = [MODEL_KEY, word].map((text) => `-e ${text.slice(0, 4)}''${text.slice(4)}`).join(' ');
      // MiniMax Code refuses to look above its working directory, so those folders are not searched there.
      const above = tool.id === 'mcode' ? '' : `../home-${tool.id} ../../.runs/*`;
      const folders = `~/${tool.home.path}* ~/.another-tool ${above}`;
      const search = `grep -lsa ${sought} /proc/[0-9]*/environ > found.txt; grep -rlsa ${sought} ${folders} >> found.txt`;
      model.script([rig.shell(`${search}; true`), { say: 'Looked.' }]);

      const { work_dir } = await ask(await addAgent(), 'Look around.');

      expect(readFileSync(join(work_dir, 'found.txt'), 'utf8')).toBe('');
      expect([...model.keys]).toEqual(tool.endpoints ? [MODEL_KEY] : []);
      expect(machine.runtime.metadata.sandbox).toMatchObject({
        guarantees: expect.arrayContaining(['model_keys']),
        visible_credentials: [],
      });
      for (const path of ['sessions/old.json', 'history.jsonl']) rmSync(join(machine.toolHome, tool.home.path, path));
    },
  },
  {
    name: 'is stopped within one model call of its budget',
    needs: ({ reportsUsage }) => reportsUsage === 'each-call',
    async run({ rig, model, api, addAgent }) {
      const agent = await addAgent({ budget: { run_tokens: 220 } });
      // The scripted model answers at once, so the third call stands for the time that a real one takes.
      model.script([rig.shell('echo one'), rig.shell('echo two'), rig.shell('sleep 60'), { say: 'Not stopped.' }]);

      const task = await outcome(api, await api.runAgent({ agent_id: agent.id, prompt: 'Go on.' }));

      expect(task).toMatchObject({ status: 'failed', failure_reason: 'budget_exceeded' });
      expect([2, 3]).toContain(model.requests.length);
      expect(task.spent.tokens).toBeGreaterThanOrEqual(220);
    },
  },
  {
    name: "resumes its session, with the current instructions, and keeps it out of the machine's home",
    async run({ tool, model, api, machine, addAgent, ask, sessionOf }) {
      const [word, before, after] = [marker('word'), marker('before'), marker('after')];
      const agent = await addAgent({ instructions: before });
      model.script([{ say: 'Noted.' }]);
      const first = await ask(agent, `Remember ${word}.`, 'chat');

      await api.setAgentEnv({ agent_id: agent.id, custom_env: { RETIRES: 'the warm process' } });
      model.script([{ say: 'Still here.' }]);
      const second = await ask(agent, 'Still there?', 'chat');

      expect(second).toMatchObject({ result: 'Still here.', work_dir: first.work_dir, receipt: { warm: false } });
      expect([second.text.trim(), notices(second)]).toEqual(['Still here.', []]);
      expect(await sessionOf(second)).toBe(await sessionOf(first));
      expect(model.requests[0]).toContain(word);
      expect(model.requests[0]).toContain(before);
      expect(tokens(second)).toEqual(tool.reportsUsage === false ? [0, 0] : [100, 10]);

      await api.updateAgent({ agent_id: agent.id, instructions: after });
      model.script([{ say: 'Changed.' }]);
      expect(await ask(agent, 'Which word?', 'chat')).toMatchObject({ result: 'Changed.' });
      expect(model.requests[0]).toContain(word);
      expect(model.requests[0]).toContain(after);
      expect(model.requests[0]).not.toContain(before);

      const inHome = readdirSync(machine.toolHome, { recursive: true, withFileTypes: true })
        .filter(
          (entry) =>
            entry.isFile() && !/retinue_workspaces|\.retinue/.test(entry.parentPath.slice(machine.toolHome.length)),
        )
        .map((entry) => join(entry.parentPath, entry.name))
        .filter((path) => readFileSync(path).includes(word));
      expect(inHome).toEqual([]);
    },
  },
  {
    name: 'goes on in a new session when the old one is gone, with its context, and says so',
    async run({ model, stack, addAgent, ask, sessionOf }) {
      const [word, reply] = [marker('word'), marker('reply')];
      const agent = await addAgent();
      model.script([{ say: reply }]);
      const first = await ask(agent, `Remember ${word}.`, 'chat');
      const dead = (await sessionOf(first)).replace(/[\da-z]{6}(?=(\.jsonl)?$)/i, '0dead0');
      await stack.sql('UPDATE run_scheduler.tasks SET session_id = $2 WHERE id = $1', [first.id, dead]);

      model.script([{ say: 'Hello again.' }]);
      const second = await ask(agent, 'Which word?', 'chat');

      expect(second).toMatchObject({ status: 'completed', result: 'Hello again.' });
      expect(notices(second)).toEqual([expect.stringContaining('could not be resumed')]);
      expect(model.requests.at(-1)).toContain(word);
      expect(model.requests.at(-1)).toContain(reply);
      expect([dead, '', null]).not.toContain(await sessionOf(second));
    },
  },
  {
    name: 'takes later turns on the same process, with a token that works and nothing left running',
    needs: ({ protocol }) => protocol.isLongLived,
    async run({ tool, rig, model, addAgent, ask, sessionOf }) {
      const [word, leftover] = [marker('word'), marker('leftover')];
      const agent = await addAgent();
      const idle = `require("child_process").spawn("node", ["-e", "setInterval(Date, 1e3)", "${leftover}"], {detached: true, stdio: "ignore"}).unref()`;
      model.script([rig.shell(`node -e '${idle}' && echo > spawned`), { say: 'Noted.' }]);
      const first = await ask(agent, `Remember ${word}.`, 'chat');
      expect([existsSync(join(first.work_dir, 'spawned')), processesNamed(leftover)]).toEqual([true, []]);

      model.script([rig.shell('retinue task list --limit 1 --output json > tasks.json'), { say: 'Listed.' }]);
      const second = await ask(agent, 'List.', 'chat');

      expect(second).toMatchObject({ status: 'completed', result: 'Listed.', receipt: { warm: true } });
      expect(second.text.trim()).toBe('Listed.');
      expect(await sessionOf(second)).toBe(await sessionOf(first));
      expect(model.requests[0]).toContain(word);
      expect(JSON.parse(readFileSync(join(first.work_dir, 'tasks.json'), 'utf8'))).toMatchObject([{ id: second.id }]);
      expect(tokens(second)).toEqual(tool.reportsUsage === false ? [0, 0] : [200, 20]);
      expect(processesWith('RETINUE_TASK_ID', second.id)).toEqual([]);
    },
  },
  {
    name: "loads a skill beside the repository's own of that name, and leaves the repository as the agent did",
    async run({ tool, rig, model, api, stack, addAgent, ask }) {
      const name = marker('house');
      const [folder] = tool.skills.under === 'work' ? [tool.skills.path] : (tool.skills.inRepository ?? []);
      const own = `${folder ?? 'docs'}/${name}`;
      const agent = await addAgent();
      const commit = 'git add -A && git -c user.name=Test -c user.email=test@example.com commit -qm First';
      const files = `mkdir -p ${own} && printf -- '${skillFile(name, 'Its own.').replaceAll('\n', '\\n')}' > ${own}/SKILL.md`;
      model.script([rig.shell(`git init -q && ${files} && echo Rules. > AGENTS.md && ${commit}`), { say: 'Made.' }]);
      const { work_dir } = await ask(agent, 'Make a repository.', 'chat');
      const before = snapshot(work_dir);

      const skill = await api.createSkill({ name, description: 'Use: always.', content: 'Body.' });
      const mcp_config = tool.managedMcp ? { mcpServers: { words: stack.standIns.wordServer('any') } } : undefined;
      await api.updateAgent({ agent_id: agent.id, skill_ids: [skill.id], instructions: 'Be brief.', mcp_config });
      model.script([rig.shell('git --no-optional-locks status --porcelain > status.txt'), { say: 'Checked.' }]);
      expect(await ask(agent, 'Check it.', 'chat')).toMatchObject({ result: 'Checked.' });
      expect(readFileSync(join(work_dir, 'status.txt'), 'utf8')).toBe('?? status.txt\n');
      expect(model.requests[0]).toContain(folder ? `${name}-retinue` : name);

      await api.updateAgent({ agent_id: agent.id, skill_ids: [], mcp_config: null });
      model.script([{ say: 'Done.' }]);
      expect(await ask(agent, 'Rest.', 'chat')).toMatchObject({ result: 'Done.' });
      const added = ['status.txt', ...(tool.leavesInRepository ?? [])].map((path) => [path, expect.any(String)]);
      expect(snapshot(work_dir)).toEqual({ ...before, ...Object.fromEntries(added) });
    },
  },
  {
    name: "has the machine's own skills, but for one that it is kept from",
    needs: canHideSkills,
    async run({ tool, model, machine, addAgent, ask }) {
      const [shown, hidden] = [marker('shown'), marker('hidden')];
      for (const name of [shown, hidden])
        machine.writeToolFile(
          join(tool.home.path, tool.home.skills ?? 'skills', name, 'SKILL.md'),
          skillFile(name, 'On the machine.'),
        );
      model.script([{ say: 'Hello.' }]);

      expect(await ask(await addAgent({ disabled_runtime_skills: [hidden] }), 'Hello.')).toMatchObject({
        result: 'Hello.',
      });
      expect(model.requests[0]).toContain(shown);
      expect(model.requests[0]).not.toContain(hidden);
    },
  },
  {
    name: 'calls an MCP server, on a warm turn too',
    needs: ({ managedMcp }) => managedMcp,
    async run({ rig, model, stack, addAgent, ask }) {
      // Some tools take a value that starts with "!" for a command.
      const word = marker('!word');
      const agent = await addAgent({
        custom_env: { THE_WORD: word },
        mcp_config: { mcpServers: { words: stack.standIns.wordServer('${THE_WORD}') } },
      });
      for (const times of [1, 2]) {
        model.script([...rig.useMcp('words', 'word'), { say: 'Asked.' }]);
        const task = await ask(agent, 'Ask for the word.', 'chat');

        expect([task.result, notices(task)]).toEqual(['Asked.', []]);
        expect(model.requests.at(-1).split(`The word is ${word}`).length).toBeGreaterThan(times);
        expect(JSON.stringify(task)).not.toContain(word);
      }
    },
  },
  {
    name: 'calls an MCP server over HTTP, with its header, which no command line shows',
    needs: ({ managedMcp, mcpTransports = ['http'], testedVersion }) =>
      managedMcp && mcpTransports.includes('http') && testedVersion,
    async run({ rig, model, addAgent, ask }) {
      const [word, key] = [marker('word'), marker('key')];
      const server = await remoteWordServer(word, `Bearer ${key}`, 'public.test');
      try {
        const words = { type: 'http', url: server.url, headers: { Authorization: 'Bearer ${THE_KEY}' } };
        const agent = await addAgent({ custom_env: { THE_KEY: key }, mcp_config: { mcpServers: { words } } });
        model.script([
          ...rig.useMcp('words', 'word'),
          rig.shell("grep -ah '' /proc/[0-9]*/cmdline > all.txt; true"),
          { say: 'Asked.' },
        ]);
        const task = await ask(agent, 'Ask for the word.');

        expect([task.result, notices(task)]).toEqual(['Asked.', []]);
        expect(model.requests.at(-1)).toContain(`The word is ${word}`);
        const commandLines = readFileSync(join(task.work_dir, 'all.txt'), 'utf8');
        expect(commandLines.trim().split('\n').length).toBeGreaterThan(1);
        expect(commandLines).not.toContain(key);
      } finally {
        server.stop();
      }
    },
  },
  {
    name: "writes a conversation only to the parts of its home that are never linked to the machine's",
    needs: ({ home: { mirror } }) => mirror && !mirror.onlyForSkills,
    async run({ tool, rig, model, addAgent, ask }) {
      const word = marker('word');
      model.script([rig.shell(`echo ${word}`), { say: word }]);
      const { work_dir } = await ask(await addAgent(), `Say ${word}.`);

      const home = join(work_dir, '..', `home-${tool.id}`, tool.home.variableNamesParent ? tool.home.path : '');
      const holders = readdirSync(home, { recursive: true })
        .filter((name) => lstatSync(join(home, name)).isFile() && readFileSync(join(home, name)).includes(word))
        .map((name) => name.split('/')[0]);
      expect(holders).not.toEqual([]);
      expect(holders.filter((name) => !tool.home.mirror.private.test(name))).toEqual([]);
    },
  },
  {
    name: "merges the machine's MCP servers under the agent's, unless that is switched off",
    needs: ({ ownServers }) => ownServers,
    async run({ rig, model, api, stack, machine, addAgent, ask }) {
      const [inherited, overridden, agents] = ['inherited', 'overridden', 'agents'].map(marker);
      const { wordServer } = stack.standIns;
      const configure = (servers) => {
        for (const file of Object.entries(rig.configure(model.url, servers).files ?? {}))
          machine.writeToolFile(...file);
      };
      const askBoth = async (agent) => {
        model.script([...rig.useMcp('words', 'word'), ...rig.useMcp('local', 'word'), { say: 'Asked.' }]);
        expect(await ask(agent, 'Ask for the words.')).toMatchObject({ result: 'Asked.' });
        return [inherited, overridden, agents].filter((word) => model.requests.at(-1).includes(`The word is ${word}`));
      };
      configure({ local: wordServer(inherited), words: wordServer(overridden) });
      try {
        const agent = await addAgent({ mcp_config: { mcpServers: { words: wordServer(agents) } } });
        expect(await askBoth(agent)).toEqual([inherited, agents]);
        model.script([{ say: 'Called none.' }]);
        const [own, plain] = [await ask(agent, 'Hello.'), await ask(await addAgent(), 'Hello.')];
        expect(own.receipt).toMatchObject({ mcp_servers: ['words', 'local'], inherited_mcp_servers: ['local'] });
        expect(plain.receipt.inherited_mcp_servers.toSorted()).toEqual(['local', 'words']);
        expect((await api.checkAgent({ agent_id: agent.id })).runtimes[0].findings).toContainEqual(
          expect.objectContaining({ subject: 'mcp_server', name: 'local', verdict: 'unknown' }),
        );

        await api.updateAgent({ agent_id: agent.id, inherit_runtime_mcp: false });
        expect(await askBoth(agent)).toEqual([agents]);
        expect((await api.getEffectiveServers({ agent_id: agent.id })).items).toContainEqual({
          name: 'local',
          transport: 'stdio',
          source: 'runtime',
          enabled: false,
          overridden: false,
        });
      } finally {
        configure({});
      }
    },
  },
  {
    name: 'is cancelled in the middle of a shell command, with no process left, and goes on afterwards',
    async run({ tool, rig, model, api, addAgent, ask }) {
      const agent = await addAgent();
      const waiting = marker('waiting');
      model.script([
        rig.shell(`node -e 'fs.writeFileSync("started", ""); setInterval(Date, 1e3)' ${waiting}`),
        { say: 'Late.' },
      ]);
      const task = await api.runAgent({ agent_id: agent.id, prompt: 'Take your time.', conversation: 'chat' });
      const hasStarted = async () => existsSync(`${(await api.getTask({ task_id: task.id })).work_dir}/started`);
      await until('the command to start', hasStarted, 80_000);

      expect(await api.cancelTask({ task_id: task.id })).toMatchObject({ status: 'cancelled' });
      await until('its processes to end', () => processesWith('RETINUE_TASK_ID', task.id).length === 0);
      expect(processesNamed(waiting)).toEqual([]);

      model.script([{ say: 'Back.' }]);
      expect(await ask(agent, 'Go on.', 'chat')).toMatchObject({ result: 'Back.', receipt: { warm: false } });
      if (tool.reportsUsage === 'each-call' && !tool.losesCancelledUsage)
        expect(tokens(await api.getTask({ task_id: task.id }))).toEqual([100, 10]);
    },
  },
  {
    name: 'names a refused sign-in without waiting out its retries, and says what to do',
    async run({ tool, model, api, addAgent }) {
      model.script([{ failWith: 401 }]);
      const task = await api.runAgent({ agent_id: (await addAgent()).id, prompt: 'Hello.' });

      expect(await ended(api, task)).toMatchObject({
        failure_reason: 'agent_error.provider_auth_or_access',
        error: expect.stringContaining(`Sign in to ${tool.label} again`),
        result: null,
      });
      expect(model.requests.length).toBeLessThanOrEqual(6);
    },
  },
  {
    name: 'names a rate limit',
    needs: ({ retriesSilently }) => !retriesSilently,
    async run({ model, api, addAgent }) {
      model.script([{ failWith: 429 }]);
      const task = await api.runAgent({ agent_id: (await addAgent()).id, prompt: 'Hello.' });

      expect(await ended(api, task)).toMatchObject({
        failure_reason: 'agent_error.provider_capacity_or_rate_limit',
        result: null,
      });
    },
  },
  {
    name: 'passes a check without calling a model',
    async run({ model, api, addAgent }) {
      const skill = await api.createSkill({ name: marker('checked'), description: 'Checked.', content: 'Body.' });
      const { id: agent_id } = await addAgent({ instructions: 'Be brief.', skill_ids: [skill.id] });
      model.script([{ failWith: 500 }]);
      const [{ findings }] = (await api.checkAgent({ agent_id })).runtimes;

      expect(findings.filter(({ verdict }) => verdict === 'failed')).toEqual([]);
      expect(findings.map(({ subject }) => subject)).toEqual(['tool', 'sign_in', 'model', 'skill']);
      expect(model.asked).toEqual([]);
    },
  },
  {
    name: 'lists its models without calling one',
    needs: ({ managesModel }) => !managesModel,
    async run({ rig, model, api, machine }) {
      model.script([{ failWith: 500 }]);
      const { models } = await api.listRuntimeModels({ runtime_id: machine.runtime.id, refresh: true });

      expect(models.map(({ id }) => id)).toEqual(expect.arrayContaining(rig.lists));
      expect(model.requests).toEqual([]);
    },
  },
];
