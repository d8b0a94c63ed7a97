import { simulateMachine, until } from '@retinue/testing';
import { MODELS, Team } from '../collab/set-up.js';
import { browser, button, dialog, field, fromMenu, holds, owner, save, sees, stack, submit } from './set-up.js';

const team = new Team();
let api;

beforeAll(async () => {
  ({ api } = owner);
  const machine = await simulateMachine(stack, { claude: MODELS }, owner);
  Object.assign(team, {
    stack,
    api,
    ann: owner,
    nats: await stack.nats(),
    machines: [machine],
    runtime: machine.runtimes.claude,
  });
});

async function upload(page, opener, name, text) {
  const choosing = page.waitForEvent('filechooser');
  await button(page, opener).click();
  await (await choosing).setFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });
}

it('keeps an edit to an issue that someone else has changed, shows theirs, and restores theirs from the history', async () => {
  const { id: issue_id, identifier } = await api.createIssue({ title: 'Shared', description: 'First.' });
  const page = await browser.open(owner, `issues/${identifier}`);
  await button(page, 'Edit').click();
  await field(page, 'Description').fill('Mine.');
  await api.updateIssue({ issue_id, description: 'Theirs.' });
  await dialog(page).getByText('Another version was saved meanwhile').click();
  await sees(dialog(page), 'Theirs.');
  await button(dialog(page), 'Save').click();
  await sees(dialog(page), 'Someone changed this');
  expect((await api.getIssue({ issue_id })).description).toBe('Theirs.');
  await submit(page, 'Save');
  expect((await api.getIssue({ issue_id })).description).toBe('Mine.');

  await fromMenu(page, identifier, 'History');
  await page.getByRole('radio', { name: /Revision 2/ }).check();
  await sees(dialog(page), 'Theirs.');
  await submit(page, 'Restore');
  expect(await api.getIssue({ issue_id })).toMatchObject({ description: 'Theirs.', revision: 4 });
});

it('refuses an edit to a comment whose change has not reached the page', async () => {
  const { id: issue_id } = await api.createIssue({ title: 'Quiet' });
  const { id: comment_id, author_name } = await api.addComment({ issue_id, content: 'First.' });
  const page = await browser.open(owner, `issues/${issue_id}`);
  await fromMenu(page, `the comment by ${author_name}`, 'Edit');
  await field(dialog(page), 'Comment').fill('Mine.');
  // The other edit is made while the page's own is on its way.
  await page.route(`**/comments/${comment_id}`, async (route) => {
    if (route.request().method() === 'PATCH') await api.updateComment({ comment_id, content: 'Theirs.' });
    await route.continue();
  });
  await button(dialog(page), 'Save').click();
  await sees(dialog(page), 'Someone changed this');
  expect(await field(dialog(page), 'Comment').inputValue()).toBe('Mine.');
  expect((await api.getComment({ comment_id })).content).toBe('Theirs.');
});

it('empties no file of a skill, uploads into a folder, and keeps text whose file is deleted', async () => {
  const { id: skill_id } = await api.createSkill({ name: 'files' });
  const { id: file_id } = await api.putSkillFile({ skill_id, path: 'references/style.md', content: 'Kept.' });
  const files = async () => (await api.getSkill({ skill_id })).files;
  const page = await browser.open(owner, `skills/${skill_id}`);
  await button(page, 'New file').click();
  await field(page, 'Path').fill(String.raw`.\references//style.md`);
  await button(dialog(page), 'Create').click();
  await sees(page, 'already has the file "references/style.md"');
  await button(dialog(page), 'Cancel').click();
  expect(await files()).toMatchObject([{ content: 'Kept.' }]);

  await upload(page, 'Upload', 'style.md', 'Uploaded.');
  await button(dialog(page), 'Upload').click();
  await button(dialog(page, 'Replace references/style.md?'), 'Replace').click();
  const editor = field(page, 'references/style.md');
  await holds(editor, 'Uploaded.');

  await editor.fill('Unsaved.');
  await api.deleteSkillFile({ skill_id, file_id });
  await sees(page, 'This file has been deleted');
  await button(page, 'Save').click();
  await sees(page, 'Someone changed this');
  await save(page);
  expect(await files()).toMatchObject([{ path: 'references/style.md', content: 'Unsaved.' }]);
});

it("keeps a repository's description when it is added again", async () => {
  await api.addRepository({ url: '/srv/shop', description: 'The shop.' });
  const page = await browser.open(owner, 'settings/repositories');
  await button(page, 'Add repository').click();
  await field(page, 'URL').fill('/srv/shop');
  await submit(page, 'Add');
  expect((await api.listRepositories()).items).toMatchObject([{ description: 'The shop.' }]);
});

it('shows every sub-issue, and the whole prompt of a run', async () => {
  const parent = await api.createIssue({ title: 'Parent' });
  await api.createIssue({ title: 'The oldest child', parent_issue_id: parent.id });
  await Promise.all(Array.from({ length: 130 }, () => api.createIssue({ title: 'Child', parent_issue_id: parent.id })));
  const page = await browser.open(owner, `issues/${parent.identifier}`);
  await button(page, 'Show more').click();
  await sees(page, 'The oldest child');
  expect(await page.getByText('Child', { exact: true }).count()).toBe(130);

  const task = await api.runAgent({
    agent_id: (await team.agent()).id,
    prompt: `${'A long request. '.repeat(100)}The end.`,
  });
  await sees(await browser.open(owner, `runs/${task.id}`), 'The end.');
});

it("shows the Builder's starters beside a blank row, says what it did not apply, and creates without a deleted skill", async () => {
  const skill = await api.createSkill({ name: 'doomed' });
  const { id: draft_id } = await api.createDraft({ runtime_id: team.runtime.id, draft: { skill_ids: [skill.id] } });
  const draft = async () => (await api.getDraft({ draft_id })).draft;
  const run = await team.take(await api.askBuilder({ draft_id, content: 'A reviewer.' }));
  const page = await browser.open(owner, `agents/new?draft=${draft_id}`);
  await button(page, 'Add starter').click();
  await field(page, 'Name').fill('My name');
  await until('the name to be saved', async () => (await draft()).name === 'My name');

  const conversation_starters = [{ label: 'Review', prompt: 'Review this.' }];
  await run.finish(`Here. <agent_draft>${JSON.stringify({ name: 'Its name', conversation_starters })}</agent_draft>`);
  await holds(field(page, 'Label 1'), 'Review');
  await page.getByText('Name: your own edit was kept').click();
  await sees(page, 'Its name');
  await button(page, 'Remove starter 2').click();

  await api.deleteSkill({ skill_id: skill.id });
  await page.getByRole('checkbox', { name: 'doomed' }).waitFor({ state: 'detached' });
  await button(page, 'Create agent').click();
  await sees(page, 'My name is ready');
  expect((await api.listAgents({ ref: 'My name' })).items).toMatchObject([{ conversation_starters, skills: [] }]);
});
