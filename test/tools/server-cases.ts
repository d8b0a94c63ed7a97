import { processesWith, signal } from '@retinue/processes';
import { until } from '@retinue/testing';
import { marker, notices, only } from './case-kit.js';
import { remoteWordServer } from './remote-word-server.js';

const BROKEN = { command: 'node', args: ['-e', 'process.exit(1)'], env: {} };

const lacked = (task) =>
  notices(task).map((text) => /^The MCP server "(\w+)" is not available/.exec(text)?.[1] ?? text);

/** The sleep is the server's own, and stands for one that downloads itself. */
const slowly = ({ args, env }) => ({ command: 'sh', args: ['-c', `sleep 3; exec node ${args[0]}`], env });

const shellWriting = (file, content) => `echo '${JSON.stringify(content)}' > ${file}`;

/** On every turn a run has each MCP server that applies, or says which it lacks. */
export const SERVER_CASES = [
  {
    name: 'waits for a slow MCP server, and names on every turn those that it lacks',
    needs: ({ managedMcp, startsServersLate, needsAllServers }) => managedMcp && !startsServersLate && !needsAllServers,
    async run({ tool, rig, model, stack, addAgent, ask }) {
      const word = marker('word');
      const refusing = await remoteWordServer('any', 'Bearer right', 'public.test');
      const remote = tool.testedVersion && { remote: { type: 'http', url: refusing.url } };
      const mcpServers = { words: slowly(stack.standIns.wordServer(word)), broken: BROKEN, ...remote };
      const agent = await addAgent({ mcp_config: { mcpServers } });
      try {
        for (const times of [1, 2]) {
          model.script([...rig.useMcp('words', 'word'), { say: 'Asked.' }]);
          const task = await ask(agent, 'Ask for the word.', 'chat');

          expect(lacked(task).toSorted()).toEqual(remote ? ['broken', 'remote'] : ['broken']);
          expect(model.requests.at(-1).split(`The word is ${word}`).length).toBeGreaterThan(times);
        }
      } finally {
        refusing.stop();
      }
    },
  },
  {
    name: 'fails, and names its MCP servers, when one does not start',
    needs: only('qwenpaw'),
    async run({ api, addAgent }) {
      const agent = await addAgent({ mcp_config: { mcpServers: { broken: BROKEN } } });
      const { id: task_id } = await api.runAgent({ agent_id: agent.id, prompt: 'Hello.' });

      const error = await until('it to give up', async () => (await api.getTask({ task_id })).error, 150_000);
      expect(error).toContain('MCP servers does not start: broken.');
    },
  },
  {
    name: 'has an MCP server again that stopped between two turns',
    needs: ({ managedMcp, protocol }) => managedMcp && protocol.isLongLived,
    async run({ rig, model, stack, addAgent, ask }) {
      const word = marker('word');
      const agent = await addAgent({ mcp_config: { mcpServers: { words: stack.standIns.wordServer(word) } } });
      const steps = [...rig.useMcp('words', 'word'), { say: 'Asked.' }];
      model.script(steps);
      await ask(agent, 'Ask for the word.', 'chat');
      const servers = processesWith('WORD', word);
      for (const pid of servers) signal(pid, 'SIGKILL');
      await until('the server to end', () => processesWith('WORD', word).length === 0);

      model.script(steps);
      const task = await ask(agent, 'Ask again.', 'chat');

      expect([servers.length > 0, notices(task)]).toEqual([true, []]);
      expect(model.requests.at(-1).split(`The word is ${word}`).length).toBeGreaterThan(2);
    },
  },
  {
    name: "names a server of the machine's own that does not start",
    needs: only('claude', 'codebuddy', 'codex', 'gemini'),
    async run({ rig, model, machine, addAgent, ask }) {
      const configure = (servers) => {
        for (const file of Object.entries(rig.configure(model.url, servers).files)) machine.writeToolFile(...file);
      };
      configure({ local: BROKEN });
      try {
        model.script([{ say: 'Hello.' }]);
        expect(lacked(await ask(await addAgent(), 'Hello.'))).toEqual(['local']);
      } finally {
        configure({});
      }
    },
  },
  {
    name: "keeps the repository's MCP servers under the agent's, unless it inherits none",
    needs: only('claude'),
    async run({ rig, model, api, stack, addAgent, ask }) {
      const [repositorys, overridden, agents] = ['repositorys', 'overridden', 'agents'].map(marker);
      const { wordServer } = stack.standIns;
      const agent = await addAgent();
      const mcpServers = { project: wordServer(repositorys), words: wordServer(overridden) };
      model.script([rig.shell(`git init -q && ${shellWriting('.mcp.json', { mcpServers })}`), { say: 'Made.' }]);
      await ask(agent, 'Make a repository.', 'chat');
      const heardAfter = async (change) => {
        await api.updateAgent({ agent_id: agent.id, ...change });
        model.script([...rig.useMcp('words', 'word'), ...rig.useMcp('project', 'word'), { say: 'Asked.' }]);
        const { outputs } = await ask(agent, 'Ask for the words.', 'chat');
        return outputs.map((output) => /^The word is (\S+)\./.exec(output)?.[1]);
      };

      const mcp_config = { mcpServers: { words: wordServer(agents) } };
      expect(await heardAfter({ mcp_config })).toEqual([expect.not.stringContaining(overridden), repositorys]);
      expect(model.requests.at(-1)).toContain(`The word is ${agents}`);
      expect((await heardAfter({ inherit_runtime_mcp: false }))[1]).toBeUndefined();
    },
  },
];
