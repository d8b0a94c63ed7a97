/** Whatever tells a person whether an agent can run now must agree with what becomes of the task that they then give it. */
import { at, EVERYONE, taskOf, to, useTeam } from '../collab/set-up.js';

const team = useTeam();
const USAGE = { model: 'small', input_tokens: 100, output_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0 };

const work = async ({ id }) => team.take(await team.api.runAgent({ agent_id: id, prompt: 'Work.' }));

async function overBudget() {
  const agent = await team.agent({ budget: { monthly_tokens: 100 } });
  await (await work(agent)).report({ ended: { status: 'completed', usage: [USAGE] } });
  return agent;
}

/** The agent is ann's, and has never had a task. */
async function onRuntimeThat(changes, fields) {
  const { claude: runtime } = await team.addMachine(team.bo);
  await team.bo.api.setRuntimeVisibility({ runtime_id: runtime.id, visibility: 'public' });
  const agent = await team.agent({ runtime_id: runtime.id, ...fields });
  await changes(runtime);
  return agent;
}
const goesPrivate = ({ id }) => team.bo.api.setRuntimeVisibility({ runtime_id: id, visibility: 'private' });
const goesOffline = ({ id }) =>
  team.stack.sql('UPDATE run_scheduler.runtimes SET offline_since = now() WHERE id = $1', [id]);

it.each([
  ['is free', 'idle', undefined, () => team.agent()],
  ['is at its limit', 'working', 'agent_at_capacity', async () => (await team.busyAgent()).agent],
  ['has spent its budget', 'blocked', 'agent_budget_spent', overBudget],
  ['is on a runtime that went private', 'blocked', 'runtime_private', () => onRuntimeThat(goesPrivate)],
  ['is on a runtime that went offline', 'offline', 'runtime_offline', () => onRuntimeThat(goesOffline)],
  ['needs a sandbox that its runtime lacks', 'blocked', 'sandbox_missing', () => team.agent({ network: 'restricted' })],
  [
    'has a fallback to turn to',
    'idle',
    undefined,
    () => onRuntimeThat(goesPrivate, { fallback_runtimes: [{ runtime_id: team.runtime.id }] }),
  ],
])('an agent that %s is %s, and all give %s as the reason to wait', async (_, status, reason, prepare) => {
  const { api } = team;
  const agent = await prepare();
  const squad = await api.createSquad({ name: `Squad ${agent.name}`, leader_id: agent.id });
  const comment = { issue_id: (await team.issue()).id, content: `${at(agent)}, please.` };

  const read = await api.getAgent({ agent_id: agent.id });
  const offered = (await api.listAssignees()).items.filter(({ id }) => id === agent.id || id === squad.id);
  const [previewed] = (await api.previewComment(comment)).items;
  const posted = await api.addComment(comment);

  expect(read.status).toBe(status);
  const told = [read, ...offered, previewed, ...posted.trigger_outcomes];
  expect(told.map(({ wait_reason }) => wait_reason)).toEqual(Array(5).fill(reason));
  const task = reason ? await api.getTask({ task_id: taskOf(posted).id }) : await team.take(posted);
  expect(task.wait_reason).toBe(reason);
});

it('previews a comment to an agent that is at work on the issue as it then turns out', async () => {
  const issue = await team.issue(to(await team.agent(EVERYONE)));
  await team.take(issue);
  const outcomes = [];
  for (const { api } of [team.ann, team.ann, team.bo]) {
    const comment = { issue_id: issue.id, content: 'One more thing.' };
    const [previewed] = (await api.previewComment(comment)).items;
    const [posted] = (await api.addComment(comment)).trigger_outcomes;
    expect({ ...previewed, task_id: posted.task_id }).toEqual(posted);
    outcomes.push(posted.status);
  }
  expect(outcomes).toEqual(['deferred', 'coalesced', 'deferred']);
});

it('fails the check of an agent whose budget is spent, and says so', async () => {
  const { runtimes } = await team.api.checkAgent({ agent_id: (await overBudget()).id });
  expect(runtimes[0].findings[0]).toMatchObject({
    verdict: 'failed',
    detail: "A run would wait: the agent's budget for this month is used up.",
  });
});

it("tells the live stream when a cancelled run has stopped, and so has its last usage and frees its agent's slot", async () => {
  const { agent, blocker } = await team.busyAgent();
  await team.api.cancelTask({ task_id: blocker.id });
  await team.settled();
  const since = await team.cursorOf(team.ann);

  await blocker.report({ ended: { status: 'cancelled', usage: [USAGE] } });

  await team.changes(team.ann, since, ({ type, id }) => type === 'task' && id === blocker.id);
  expect((await team.api.getTask({ task_id: blocker.id })).spent.tokens).toBe(100);
  expect((await team.api.getAgent({ agent_id: agent.id })).wait_reason).toBeUndefined();
});

it('gives the reason on the command line, in lists and after a comment', async () => {
  const [agent, issue] = [await overBudget(), await team.issue()];
  const machine = team.stack.addMachine({ owner: team.ann });
  const rowOf = async (...args) => (await machine.cli(args)).stdout.split('\n').find((row) => row.includes(agent.name));

  expect(await rowOf('agent', 'list')).toMatch(/blocked +agent_budget_spent/);
  expect(await rowOf('issue', 'assignees')).toContain('agent_budget_spent');
  const { stderr } = await machine.cli(['issue', 'comment', 'add', issue.id, '--content', at(agent)]);
  expect(stderr).toContain("It waits: the agent's budget for this month is used up.");
});
