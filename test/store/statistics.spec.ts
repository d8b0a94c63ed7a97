import { useTeam } from '../collab/set-up.js';

const team = useTeam();
const USAGE = { model: 'small', input_tokens: 100, output_tokens: 10, cache_read_tokens: 5, cache_write_tokens: 5 };

async function ran(agent, ending = {}) {
  const run = await team.take(await team.api.runAgent({ agent_id: agent.id, prompt: 'Work.' }));
  await run.report({
    ended: { status: 'completed', result: '', usage: [USAGE, { ...USAGE, model: 'large' }], ...ending },
  });
  return run;
}

it("counts runs, failures and tokens by the reader's own days", async () => {
  const agent = await team.agent();
  const agent_id = agent.id;
  const [, , { id }] = [
    await ran(agent),
    await ran(agent, { status: 'failed', failure_reason: 'agent_error.unknown', error: 'Late.' }),
    await ran(agent),
  ];
  const { dates } = await team.api.getRunStatistics({ days: 7 });
  await team.stack.sql('UPDATE run_scheduler.tasks SET created_at = $2 WHERE id = $1', [id, `${dates[2]}T23:30Z`]);
  await team.stack.sql('UPDATE run_scheduler.tasks SET created_at = $3 WHERE id <> $1 AND agent_id = $2', [
    id,
    agent_id,
    `${dates[3]}T12:00Z`,
  ]);

  expect((await team.api.getRunStatistics({ agent_id, days: 7 })).items).toEqual([
    { date: dates[2], agent_id, runs: 1, failures: 0, tokens: 240 },
    { date: dates[3], agent_id, runs: 2, failures: 1, tokens: 480 },
  ]);
  expect((await team.api.getRunStatistics({ agent_id, days: 7, utc_offset_minutes: 60 })).items).toMatchObject([
    { date: dates[3], runs: 3 },
  ]);
  expect((await team.api.getRunStatistics({ agent_id, days: 2 })).items).toEqual([]);
});

it('gives one token count, cache included, on the run, in statistics and against the budget', async () => {
  const agent = await team.agent();
  const agent_id = agent.id;
  const { id: task_id } = await ran(agent, {
    usage: [{ ...USAGE, cache_read_tokens: 50_000, cache_write_tokens: 8_000 }],
  });
  const charted = async () => (await team.api.getRunStatistics({ agent_id })).items[0].tokens;

  expect((await team.api.getTask({ task_id })).spent.tokens).toBe(58_110);
  expect((await team.api.getAgentSpending({ agent_id })).spent.tokens).toBe(58_110);
  expect(await charted()).toBe(58_110);
  // A task from before there were budgets has only its usage.
  await team.stack.sql('UPDATE run_scheduler.tasks SET spent = NULL WHERE id = $1', [task_id]);
  expect(await charted()).toBe(58_110);
});

it('names the five busiest agents, and adds up the rest', async () => {
  for (let count = 0; count < 7; count += 1) await ran(await team.agent());
  const { agent_ids, items } = await team.api.getRunStatistics();
  const total = (rows) => rows.reduce((sum, { runs }) => sum + runs, 0);
  expect(agent_ids).toHaveLength(5);
  expect(items.filter(({ agent_id }) => agent_id !== null && !agent_ids.includes(agent_id))).toEqual([]);
  expect(total(items)).toBe((await team.api.listTasks()).items.length);
});

it("leaves out tasks that the reader may not read, such as other people's chats", async () => {
  const { id: agent_id } = await team.agent();
  await team.bo.api.sendChatMessage({ chat_id: (await team.bo.api.createChat({ agent_id })).id, content: 'Private.' });
  const runsSeenBy = async ({ api }) => (await api.getRunStatistics({ agent_id })).items.length;
  expect(await Promise.all([team.bo, team.ann, team.admin].map(runsSeenBy))).toEqual([1, 0, 0]);
});
