import { simulateMachine, until } from '@retinue/testing';
import { browser, button, owner, sees, stack } from './set-up.js';

let member, ownersRuntime, membersRuntime;

beforeAll(async () => {
  member = await stack.addPerson();
  ownersRuntime = (await simulateMachine(stack, { claude: [] })).runtimes.claude;
  membersRuntime = (await simulateMachine(stack, { claude: [] }, member)).runtimes.claude;
  await owner.api.setRuntimeVisibility({ runtime_id: ownersRuntime.id, visibility: 'public' });
});

it('marks the text that a private agent is not given, and lets only someone with Access accept it', async () => {
  const agent = await owner.api.createAgent({ name: 'Code Reviewer', runtime_id: ownersRuntime.id });
  const assignment = { assignee_type: 'agent', assignee_id: agent.id, no_start: true };
  const { id: issue_id, identifier } = await owner.api.createIssue({ title: 'Fix the cart', ...assignment });
  const [page, theirs] = [
    await browser.open(owner, `issues/${identifier}`),
    await browser.open(member, `issues/${identifier}`),
  ];
  await member.api.updateIssue({ issue_id, description: 'Empty it [first](https://example.com/hidden).' });
  await member.api.addComment({ issue_id, content: 'Ask @code reviewer, not @nobody.' });

  await sees(theirs.getByRole('article'), 'Not given to Code Reviewer');
  expect(await button(theirs, /^Accept/).count()).toBe(0);
  expect(await theirs.locator('article .prose span').allTextContents()).toEqual(['@code reviewer']);
  await sees(page, '(https://example.com/hidden)');
  for (const name of [/^Accept: Description/, /^Accept: Comment/]) await button(page, name).click();

  await until('nothing to wait', async () => (await theirs.getByText('Not given to').count()) === 0);
  expect((await owner.api.listWaitingText({ issue_id })).items).toEqual([]);
});

it("tells a member that a moved agent's secrets wait, and lets an admin approve them", async () => {
  const { id: agent_id } = await member.api.createAgent({ name: 'Mover', runtime_id: ownersRuntime.id });
  await owner.api.setAgentEnv({ agent_id, custom_env: { API_KEY: 'variable7Qx2Lm9Vt4Rk' } });
  const [page, theirs] = [await browser.open(owner, 'agents'), await browser.open(member, `agents/${agent_id}`)];
  await member.api.updateAgent({ agent_id, runtime_id: membersRuntime.id });

  await sees(theirs, 'Mover runs without its variables until an admin approves');
  expect(await button(theirs, 'Approve secrets').count()).toBe(0);
  await sees(page, 'could then read');
  await button(page, 'Approve secrets').click();

  await theirs.getByText('runs without').waitFor({ state: 'detached' });
});
