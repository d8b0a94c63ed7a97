import { chosenRigs } from '@retinue/harnesses/rigs/index';
import { outcome, ScriptedModel, Stack } from '@retinue/testing';
import { CASES } from './cases.js';

/** The slowest tool takes a quarter of a minute to start, and some cases start it three times. */
const PATIENCE_MS = 240_000;

const rigs = chosenRigs(process.env.TOOLS);
const appliesTo = (tool) => (testCase) => testCase.needs?.(tool) ?? !testCase.needs;

let stack, model;

beforeAll(async () => {
  model = await ScriptedModel.start();
  stack = await Stack.start();
});
afterAll(async () => {
  await Promise.all([stack?.stop(), model?.stop()]);
  const ruledOut = rigs.flatMap(({ tool }) =>
    CASES.filter((testCase) => !appliesTo(tool)(testCase)).map(({ name }) => `  ${tool.label}: ${name}\n`),
  );
  if (process.env.TOOLS && ruledOut.length > 0) process.stderr.write(`Not applicable:\n${ruledOut.join('')}`);
});

describe.each(rigs.map((rig) => [rig.tool.label, rig]))('%s', (_, rig) => {
  const { tool } = rig;
  let machine;

  beforeAll(async () => {
    // A tool retries a rate limit for minutes, as it should. Here it is given up on sooner.
    machine = await stack.startDaemon({ model, provider: tool.id, env: { RETINUE_AGENT_RETRY_WATCHDOG: '3s' } });
  }, PATIENCE_MS);
  afterAll(() => machine?.daemon.stop());

  it('is found, at the version that the docs name', () => {
    const { version, problem } = machine.runtime.metadata;
    expect({ version, problem }).toEqual({ version: tool.testedVersion ?? version });
  });

  it.each(CASES.filter(appliesTo(tool)).map((testCase) => [testCase.name, testCase]))(
    '%s',
    (__, { run }) => {
      expect.hasAssertions();
      const { api } = stack.owner;
      return run({
        tool,
        rig,
        stack,
        model,
        machine,
        api,
        addAgent: (fields) => stack.addAgent(machine, { model: rig.model, ...fields }),
        ask: async (agent, prompt, conversation) => {
          const task = await outcome(api, await api.runAgent({ agent_id: agent.id, prompt, conversation }));
          if (task.status !== 'completed') throw new Error(`The run ended as ${task.failure_reason}: ${task.error}`);
          return task;
        },
        sessionOf: async ({ id }) =>
          (await stack.sql('SELECT session_id FROM run_scheduler.tasks WHERE id = $1', [id]))[0].session_id,
      });
    },
    PATIENCE_MS,
  );
});
