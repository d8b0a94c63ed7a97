import { simulateMachine, until } from '@retinue/testing';
import { at, EVERYONE } from '../collab/set-up.js';
import { browser, button, dialog, field, fromMenu, owner, region, rowOf, sees, stack, submit } from './set-up.js';

let api, member;

beforeAll(async () => {
  ({ api } = owner);
  member = await stack.addPerson();
});

it('says why an agent cannot run, as soon as its runtime goes private, and what archiving it would mean', async () => {
  const { claude: runtime } = (await simulateMachine(stack, { claude: [] }, member)).runtimes;
  const show = (visibility) => member.api.setRuntimeVisibility({ runtime_id: runtime.id, visibility });
  await show('public');
  const agent = await stack.addAgent({ runtime }, { name: 'Borrower' });
  const page = await browser.open(owner, `agents/${agent.id}`);
  await sees(page, 'Idle');

  await show('private');

  await sees(page, 'A new run will wait: its runtime has been made private.');
  expect(await page.getByText('Idle').count()).toBe(0);
  await fromMenu(page, 'Borrower', 'Archive');
  await sees(dialog(page), 'to restore it you will have to ask that runtime’s owner');

  const issue = await api.createIssue({ title: 'Held up' });
  await page.goto(`issues/${issue.id}`);
  await field(page, 'Comment').pressSequentially('@Borr');
  await page.getByRole('option', { name: /Borrower.*Runtime is private/ }).click();
  await sees(page, 'Borrower will wait: its runtime has been made private');
});

it("keeps a running run's card in sight while older ones wait", async () => {
  const { runtimes, dispatches } = await simulateMachine(stack, { claude: [] });
  const add = (name, network) => stack.addAgent({ runtime: runtimes.claude }, { name, network, ...EVERYONE });
  const issue = await api.createIssue({ title: 'Crowded' });
  for (const agent of [await add('First', 'restricted'), await add('Second', 'restricted'), await add('Worker')])
    await api.addComment({ issue_id: issue.id, content: at(agent) });
  await until('the dispatch', () => dispatches.length === 1);

  const page = await browser.open(owner, `issues/${issue.id}`);

  await region(page, 'Worker').waitFor();
  expect(await region(page, 'First').textContent()).toContain('Waiting: its network must be restricted');
});

it('lists a deleted runtime, and restores it', async () => {
  const { gemini } = (await simulateMachine(stack, { gemini: [] })).runtimes;
  const page = await browser.open(owner, 'runtimes');
  await fromMenu(page, gemini.name, 'Delete');
  await submit(page, 'Delete');

  await button(rowOf(page, gemini.name), 'Restore').click();

  await page.getByText('Deleted runtimes').waitFor({ state: 'detached' });
  expect((await api.listRuntimes()).items.map(({ id }) => id)).toContain(gemini.id);
});
