import { existsSync } from 'node:fs';
import { outcome, until } from '@retinue/testing';
import { notices, only } from './case-kit.js';

const countsOf = ({ usage = [] }) =>
  ['input_tokens', 'output_tokens', 'cache_read_tokens'].map((name) =>
    usage.reduce((sum, entry) => sum + entry[name], 0),
  );

/** A run tells all that its tool did and used. */
export const TURN_CASES = [
  {
    name: 'counts its cache and a cancelled call, the same on the run, the Overview and the budget',
    needs: ({ testedVersion }) => testedVersion,
    async run({ tool, rig, model, api, addAgent, ask }) {
      const agent = await addAgent({ budget: { monthly_tokens: 1_000_000 } });
      const cache = { cachedTokens: 5_000 };
      model.script([rig.shell('true'), { say: 'Done.' }], cache);
      const first = await ask(agent, 'Go.', 'chat');
      // QwenPaw does not tell cached input from the rest.
      const ofCalls = (calls) =>
        (tool.id === 'qwenpaw' ? [5_100, 10, 0] : [100, 10, 5_000]).map((count) => count * calls);
      expect([countsOf(first), first.spent.tokens]).toEqual([ofCalls(2), 10_220]);

      model.script([rig.shell(`node -e 'fs.writeFileSync("started", ""); setInterval(Date, 1e3)'`)], cache);
      const { id: task_id } = await api.runAgent({ agent_id: agent.id, prompt: 'Go on.', conversation: 'chat' });
      await until('the command to start', () => existsSync(`${first.work_dir}/started`), 80_000);
      await api.cancelTask({ task_id });
      if (!tool.losesCancelledUsage)
        await until("the cancelled run's usage", async () => (await api.getTask({ task_id })).spent?.tokens, 30_000);

      const cancelled = await api.getTask({ task_id });
      if (!tool.losesCancelledUsage) expect(countsOf(cancelled)).toEqual(ofCalls(1));
      const { items } = await api.getRunStatistics({ agent_id: agent.id });
      const { spent } = await api.getAgentSpending({ agent_id: agent.id });
      const total = tool.losesCancelledUsage ? 10_220 : 15_330;
      expect([items.reduce((sum, { tokens }) => sum + tokens, 0), spent.tokens]).toEqual([total, total]);
    },
  },
  {
    name: 'shows a call to a tool that it lacks, in a resumed session too',
    needs: ({ id, protocol, testedVersion }) => testedVersion && !protocol.hidesCalls && id !== 'hermes',
    async run({ rig, model, api, addAgent, ask }) {
      const agent = await addAgent();
      for (const turn of ['first', 'second']) {
        await api.setAgentEnv({ agent_id: agent.id, custom_env: { RETIRES: `the process of the ${turn} turn` } });
        model.script([
          { call: `absent_${turn}`, input: {} },
          rig.shell('echo shell-41 | sed s/1/2/'),
          { say: 'Tried.' },
        ]);
        const { messages, result } = await ask(agent, 'Try it.', 'chat');

        const mentions = JSON.stringify(messages).match(/absent_(first|second)|shell-42/g);
        expect([result, [...new Set(mentions)]]).toEqual(['Tried.', [`absent_${turn}`, 'shell-42']]);
      }
    },
  },
  {
    name: "names the agent's arguments when it refuses one",
    needs: only('claude', 'gemini'),
    async run({ api, addAgent }) {
      const agent = await addAgent({ custom_args: ['--no-such-flag'] });

      expect(await outcome(api, await api.runAgent({ agent_id: agent.id, prompt: 'Hello.' }))).toMatchObject({
        failure_reason: 'agent_error.missing_config',
        error: expect.stringMatching(/Correct the agent's custom arguments\.\n.*such-flag.*$/),
      });
    },
  },
  {
    name: 'says when it compacts the conversation',
    needs: only('claude', 'codex'),
    async run({ rig, model, addAgent, ask }) {
      const agent = await addAgent();
      model.script([{ say: 'Noted.' }]);
      await ask(agent, 'Remember this.', 'chat');
      model.script([rig.shell('true'), { say: 'A summary, or the answer.' }], { cachedTokens: 990_000 });

      expect(notices(await ask(agent, 'Fill the context.', 'chat'))).toContainEqual(
        expect.stringContaining('compacted the conversation'),
      );
    },
  },
  {
    name: "works on its vendor's provider with only a key, and resumes there",
    needs: only('codex', 'gemini'),
    async run({ tool, rig, model, api, stack }) {
      const key = `sk-only-a-key-${tool.id}`;
      const { env, files } = {
        codex: {
          env: { OPENAI_API_KEY: key, OPENAI_BASE_URL: `${model.url}/v1` },
          files: {
            '.codex/config.toml':
              'model = "gpt-5.5"\ncheck_for_update_on_startup = false\n[analytics]\nenabled = false\n',
          },
        },
        gemini: {
          env: {
            GOOGLE_GENAI_USE_VERTEXAI: 'true',
            GOOGLE_API_KEY: key,
            GOOGLE_VERTEX_BASE_URL: model.url,
            GEMINI_API_KEY: undefined,
            GOOGLE_GEMINI_BASE_URL: undefined,
          },
          files: {
            '.gemini/settings.json': {
              privacy: { usageStatisticsEnabled: false },
              general: { enableAutoUpdate: false },
            },
          },
        },
      }[tool.id];
      const machine = stack.addMachine({ model, provider: tool.id, env });
      for (const file of Object.entries(files)) machine.writeToolFile(...file);
      await machine.startDaemon();
      try {
        await machine.untilRuntimeIs('online', api);
        const agent = await stack.addAgent(machine, { model: rig.model });
        for (const turn of ['first', 'second']) {
          await api.setAgentEnv({ agent_id: agent.id, custom_env: { RETIRES: `the process of the ${turn} turn` } });
          model.script([{ say: 'Hello.' }]);
          const task = await outcome(api, await api.runAgent({ agent_id: agent.id, prompt: 'Hi.', conversation: 'a' }));

          expect([task.error, task.result, notices(task), [...model.keys]]).toEqual([null, 'Hello.', [], [key]]);
          expect(existsSync(`${task.work_dir}/../home-codex/auth.json`)).toBe(false);
        }
        expect(existsSync(`${machine.toolHome}/.codex/auth.json`)).toBe(false);
      } finally {
        await machine.daemon.stop();
      }
    },
  },
];
