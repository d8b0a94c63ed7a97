import { ended, outcome, refusal, run, ScriptedModel, sharedStack, start, until } from '@retinue/testing';
import { slow } from '../tiers.js';

let stack, api, machine, model;

beforeAll(async () => {
  [stack, model] = await Promise.all([sharedStack(), ScriptedModel.start()]);
  api = stack.owner.api;
  machine = await stack.startDaemon();
});
afterAll(() => Promise.all([stack?.stop(), model?.stop()]));

const WORKS_ON = [{ call: 'Bash' }, { hang: true }];
const spending = (input_tokens, fields = {}) => ({
  result: 'done',
  modelUsage: { large: { inputTokens: input_tokens, ...fields } },
});
const spentBy = async ({ id }) => (await api.getAgentSpending({ agent_id: id })).spent;
const stopped = (error) => ({
  status: 'failed',
  failure_reason: 'budget_exceeded',
  error: expect.stringMatching(error),
});

slow.describe('the real Claude Code', () => {
  let claude;
  beforeAll(async () => {
    claude = await stack.startDaemon({ model });
  });
  const ask = async ({ id }, conversation) =>
    outcome(api, await api.runAgent({ agent_id: id, prompt: 'Go on.', conversation }));

  it('is stopped within one model call of its cap, on a script that would spend ten times that', async () => {
    const agent = await stack.addAgent(claude, { budget: { run_tokens: 330 } });
    // The scripted model answers at once, so the fourth call stands for the time that a real one takes.
    model.script([
      ...Array.from({ length: 29 }, (_, index) => ({
        call: 'Bash',
        input: { command: index === 3 ? 'sleep 60' : 'true' },
      })),
      { say: 'Done.' },
    ]);

    const task = await ask(agent);

    expect(task).toMatchObject(stopped(/for one run, 330 tokens, is used up/));
    expect([3, 4]).toContain(model.requests.length);
    expect(task.spent.tokens).toBeGreaterThanOrEqual(330);
    expect(task.error).toContain(`stopped at ${task.spent.tokens} tokens`);
    expect(await spentBy(agent)).toEqual(task.spent);
  });

  it('has only the new usage of a session counted, warm or resumed, at the cost that it reports', async () => {
    const agent = await stack.addAgent(claude, { model: 'claude-sonnet-4-6', budget: { run_tokens: 200 } });
    model.script([{ say: 'Done.' }]);
    const tasks = [await ask(agent, 'one'), await ask(agent, 'one')];
    await api.updateAgent({ agent_id: agent.id, instructions: 'Be brief.' });
    tasks.push(await ask(agent, 'one'));

    expect(tasks.map(({ status, receipt, spent }) => [status, receipt.warm, spent])).toEqual(
      [false, true, false].map((warm) => ['completed', warm, { tokens: 110, usd: 0.00045 }]),
    );
  });
});

it('stops a run that calls no tool, and keeps an answer that passes the cap', async () => {
  const agent = await stack.addAgent(machine, { budget: { run_tokens: 100 } });
  expect(await run(api, agent, { spend: 100 }, { spend: 100 }, { hang: true })).toMatchObject(
    stopped(/stopped at 200 tokens/),
  );
  expect(await run(api, agent, { say: 'All done.' }, { spend: 500 }, spending(500))).toMatchObject({
    status: 'completed',
  });
});

it('gives the same count in its stop message as in its usage, though the tool counts on while it stops', async () => {
  const agent = await stack.addAgent(machine, { budget: { run_tokens: 3_000 } });
  const line = (output_tokens, content) =>
    `${JSON.stringify({ type: 'assistant', message: { id: 'one', model: 'm', content, usage: { input_tokens: 3_200, output_tokens } } })}\n`;
  const raw = line(1, [{ type: 'tool_use', id: 'call', name: 'Bash' }]) + line(100, []);

  const task = await run(api, agent, { raw }, { hang: true });

  expect(task).toMatchObject({ ...stopped(/stopped at 3,300 tokens/), spent: { tokens: 3_300 } });
});

it('counts the usage of a run under no budget as it comes, so that none is lost with its machine', async () => {
  const leaving = await stack.startDaemon();
  const agent = await stack.addAgent(leaving);
  const task = await start(api, agent, { spend: 700 }, ...WORKS_ON);
  await until('its usage', async () => (await spentBy(agent)).tokens === 700);

  await api.revokeMachine({ machine_id: leaving.runtime.machine_id });

  expect(await ended(api, task)).toMatchObject({ status: 'cancelled', spent: { tokens: 700 } });
});

it("takes back no more of an estimate than the run has put into this month's total", async () => {
  const [agent, gate] = [await stack.addAgent(machine, { budget: { run_usd: 100 } }), stack.standIns.gate()];
  const task = await start(api, agent, { spend: 1_000_000 }, gate, spending(1_000_000, { costUSD: 1 }));
  await until('the estimate', async () => (await spentBy(agent)).usd === 5);
  await stack.sql('DELETE FROM run_scheduler.spending WHERE spender_id = $1', [agent.id]);
  await stack.sql(`UPDATE run_scheduler.tasks SET dispatched_at = now() - interval '40 days' WHERE id = $1`, [task.id]);
  gate.open();
  await ended(api, task);
  await run(api, agent, spending(10, { costUSD: 2 }));

  expect(await spentBy(agent)).toEqual({ tokens: 10, usd: 2 });
});

it("counts money by the workspace's price, or the tool's cost, or the assumed price", async () => {
  const agent = await stack.addAgent(machine, { budget: { run_usd: 1 } });
  expect(await run(api, agent, { spend: 200_000 }, ...WORKS_ON)).toMatchObject(
    stopped(/at \$1\.00, at an assumed price/),
  );
  expect((await run(api, agent, { spend: 100_000 }, spending(100_000, { costUSD: 0.25 }))).spent.usd).toBe(0.25);
  await api.updateWorkspaceBudget({ prices: [{ model: 'Stand-*', input: 20, output: 0 }] });
  expect(await run(api, agent, { spend: 100_000 }, ...WORKS_ON)).toMatchObject(stopped(/stopped at \$2\.00\.$/));
  expect(await spentBy(agent)).toEqual({ tokens: 400_000, usd: 3.25 });

  const price = { model: 'a', input: 1, output: 1 };
  expect(await refusal(api.updateWorkspaceBudget({ prices: [price, { ...price, model: 'A' }] }))).toBe(
    'prices.1.model',
  );
  expect(await refusal(api.updateAgent({ agent_id: agent.id, budget: { run_usd: 0 } }))).toBe('budget.run_usd');
});

it('prices tokens whose reported cost is 0, unless the workspace says that the model is free', async () => {
  const agent = await stack.addAgent(machine, { budget: { monthly_usd: 5 } });
  await api.updateWorkspaceBudget({ prices: [{ model: 'large', input: 0, output: 0 }] });
  expect((await run(api, agent, spending(1_000_000, { costUSD: 0 }))).spent.usd).toBe(0);
  await api.updateWorkspaceBudget({ prices: [] });
  expect((await run(api, agent, spending(1_000_000, { costUSD: 0 }))).spent.usd).toBe(5);

  const held = await start(api, agent);
  expect(held.wait_reason).toBe('agent_budget_spent');
  await api.cancelTask({ task_id: held.id });
});

it("stops runs that together use up an agent's month, and holds the next until the budget is raised", async () => {
  const agent = await stack.addAgent(machine, { budget: { monthly_tokens: 1_000 } });
  const [gate, later] = [stack.standIns.gate(), stack.standIns.gate()];
  const both = await Promise.all([1, 2].map(() => start(api, agent, gate, { spend: 600 }, later, ...WORKS_ON)));
  await until('both to run', () => stack.standIns.starts(both).length === 2);
  gate.open();
  await until('both to spend', async () => (await spentBy(agent)).tokens === 1_200);
  later.open();
  for (const task of both) expect(await ended(api, task)).toMatchObject(stopped(/agent's budget for this month/));

  const held = await start(api, agent);
  expect(held.wait_reason).toBe('agent_budget_spent');
  await api.updateAgent({ agent_id: agent.id, budget: { monthly_tokens: 2_000 } });
  expect(await ended(api, held)).toMatchObject({
    status: 'completed',
    receipt: { caps: [{ scope: 'agent', unit: 'tokens', limit: 2_000, allowance: 800 }] },
  });
});

it('is set and read from the command line, a limit at a time', async () => {
  const { id } = await stack.addAgent(machine, { budget: { run_usd: 2, monthly_usd: 9 } });
  const changed = await machine.cli([
    'agent',
    'budget',
    id,
    '--run-tokens',
    '1.5m',
    '--monthly-usd',
    'none',
    '--output',
    'json',
  ]);
  expect(changed.json().budget).toEqual({ run_usd: 2, run_tokens: 1_500_000 });
  expect((await machine.cli(['agent', 'budget', id, '--run-tokens', '1.5'])).stderr).toContain('a count of tokens');
  await machine.cli(['workspace', 'price', 'set', 'tiny', '--input-usd', '0.1', '--output-usd', '0.4']);
  expect((await api.getWorkspaceBudget({})).prices).toContainEqual({ model: 'tiny', input: 0.1, output: 0.4 });
});

it("holds every agent's work under the workspace's budget until the month turns", async () => {
  const [agent, other] = [await stack.addAgent(machine), await stack.addAgent(machine)];
  const before = (await api.getWorkspaceBudget({})).spent;
  await run(api, agent, spending(50, { costUSD: 0 }));
  const { spent } = await api.updateWorkspaceBudget({ budget: { monthly_tokens: before.tokens + 50 } });
  expect(spent.tokens).toBe(before.tokens + 50);

  const held = await start(api, other);
  expect(held.wait_reason).toBe('workspace_budget_spent');
  await stack.sql(`UPDATE run_scheduler.spending SET month = month - interval '1 month'`);
  expect((await ended(api, held)).status).toBe('completed');
  expect((await api.getWorkspaceBudget({})).spent.tokens).toBe(12);
});
