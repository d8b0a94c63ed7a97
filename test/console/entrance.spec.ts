import { until } from '@retinue/testing';
import { newEmail, PASSWORD } from '../permissions/world.js';
import { browser, button, dialog, field, link, owner, pick, rowOf, save, sees, stack, submit } from './set-up.js';

it('serves the page under a strict CSP, its assets compressed and cacheable, and no other file', async () => {
  const page = await fetch(`${stack.url}/w/main/agents`);
  expect(page.headers.get('content-security-policy')).toMatch(
    /^default-src 'none'; script-src 'self'; style-src 'self'/,
  );
  expect(page.headers.get('content-security-policy')).not.toMatch(/unsafe|\*|https?:/);
  const [script] = /\/assets\/[\w-]+\.js/.exec(await page.text());
  for (const encoding of ['br', 'gzip']) {
    const { headers } = await fetch(stack.url + script, { headers: { 'accept-encoding': encoding } });
    expect([headers.get('content-encoding'), headers.get('cache-control')]).toEqual([
      encoding,
      expect.stringContaining('immutable'),
    ]);
  }
  for (const name of ['missing.js', '..%2F..%2Fcli.js'])
    expect((await fetch(`${stack.url}/assets/${name}`)).status).toBe(404);
});

it('signs in by a link once it is clicked, keeps the cookie from scripts, and signs out', async () => {
  const { stdout: signInLink } = await stack.host.cli(['admin', 'sign-in-link']);
  const page = await browser.open(undefined, signInLink);
  await button(page, 'Sign in').waitFor();
  await page.reload();
  await button(page, 'Sign in').click();
  await sees(page, 'Welcome to Main');
  expect(await page.title()).toBe('Overview · Retinue');
  expect(await page.context().cookies()).toMatchObject([{ httpOnly: true, sameSite: 'Strict' }]);
  expect(await page.evaluate(async () => [document.cookie, (await fetch('/api/v1/me')).status])).toEqual(['', 401]);

  await page.getByTitle('Account').click();
  await page.getByRole('menuitem', { name: 'Sign out' }).click();
  await field(page, 'Password').waitFor();
  expect(await page.context().cookies()).toEqual([]);
});

it('takes someone from an invitation to a password that opens the page they asked for', async () => {
  const email = newEmail();
  const admin = await browser.open(await stack.addPerson('admin'), 'settings/members');
  await button(admin, 'Invite').click();
  await field(admin, 'Email').fill(email);
  await submit(admin, 'Invite');

  const invited = await browser.open(undefined, await dialog(admin).locator('code').textContent());
  await sees(invited, 'Join Main');
  await field(invited, 'Your name').fill('Newcomer');
  await field(invited, 'Password').fill(PASSWORD);
  await button(invited, 'Accept invitation').click();
  await sees(invited, 'Welcome to Main');
  await sees(admin, 'Newcomer');

  const later = await browser.open(undefined, '/w/main/skills');
  await field(later, 'Email').fill(email);
  await field(later, 'Password').fill('not the password');
  await button(later, 'Sign in').click();
  expect(await later.getByRole('alert').textContent()).toContain('is wrong');
  await field(later, 'Password').fill(PASSWORD);
  await button(later, 'Sign in').click();
  await sees(later, 'No skills yet');

  const { user_id } = (await owner.api.listMembers()).items.find((member) => member.email === email);
  await owner.api.removeMember({ user_id });
  await sees(later, 'Workspace not found');
});

it('leads from a new workspace, through the command it shows and its browser sign-in, to a first run', async () => {
  const page = await browser.open(owner);
  await page.getByTitle('Switch workspace').click();
  await page.getByRole('menuitem', { name: 'Create a workspace' }).click();
  await field(page, 'Name').fill('Second');
  await button(page, 'Create').click();
  await sees(page, 'Waiting for the machine');

  const [, ...args] = (await page.locator('code').textContent()).split(' ');
  const terminal = stack.addMachine({ owner: {} }).launch(args);
  const [, code, approval] = await until('the link', () => /shows (\S+):\s+(\S+)\n/.exec(terminal.output));
  const approver = await browser.open(owner, approval);
  await sees(approver, code);
  await button(approver, 'Approve').click();

  await link(page, 'New agent').click();
  await button(page, 'Continue').click();
  await field(page, 'Name').fill('First');
  await button(page, 'Create agent').click();
  await sees(page, 'First is ready');
  await link(page, 'Overview').click();
  await button(page, 'Give a task').click();
  await field(page, 'Prompt').fill('Say hello');
  await submit(page, 'Start run');
  await sees(page.getByRole('region', { name: 'Transcript' }), 'Completed');
  expect((await owner.api.listTasks({ workspace_id: 'second' })).items).toMatchObject([
    { trigger_summary: 'Say hello', status: 'completed' },
  ]);
});

const expire = ({ id }) => stack.sql('UPDATE access.tokens SET expires_at = now() WHERE user_id = $1', [id]);

it.each([
  ['was removed', /\/workspaces\/main$/, ({ id }) => owner.api.removeMember({ user_id: id })],
  ['has no session left', /\/me$/, expire],
])("keeps a dialog's text when a read is refused because its writer %s", async (_, address, shutOut) => {
  const person = await stack.addPerson();
  const page = await browser.open(person, 'issues');
  await button(page, 'New issue').first().click();
  await field(page, 'Title').fill('Half written');
  let read;
  await page.route(address, (route) => (read = route), { times: 1 });
  await stack.addPerson();
  await until('the page to read again', () => read);
  const asked = page.waitForEvent('dialog');
  await shutOut(person);
  await (await asked).dismiss();
  await sees(page, 'Your session here has ended');

  const refusal = page.waitForResponse(address);
  await read.continue();
  await (await refusal).finished();
  await field(page, 'Title').pressSequentially(', and still here');
  expect(await field(page, 'Title').inputValue()).toContain('Half written');
});

it('says that what a page shows has been deleted, and logs no error for it', async () => {
  const { id: skill_id } = await owner.api.createSkill({ name: 'passing', content: 'Soon gone.' });
  const page = await browser.open(owner, `skills/${skill_id}`);
  await sees(page, 'passing');
  await owner.api.deleteSkill({ skill_id });
  await sees(page, 'Not found');
  expect(browser.faults).toEqual([]);
});

it('lets an admin change settings, which a member can only read', async () => {
  const [admin, member] = [await stack.addPerson('admin'), await stack.addPerson()];
  const [page, reader] = [await browser.open(admin, 'settings'), await browser.open(member, 'settings/repositories')];
  await field(page, 'Context').fill('We ship on Fridays.');
  await save(page);
  expect(await button(page, 'Delete workspace').count()).toBe(0);
  await link(page, 'Repositories').click();
  await button(page, 'Add repository').click();
  await field(page, 'URL').fill('git@example.com:team/app.git');
  await page.keyboard.press('Escape');
  await button(dialog(page, 'Leave without saving?'), 'Cancel').click();
  await submit(page, 'Add');
  await sees(reader, 'git@example.com:team/app.git');
  expect([await button(reader, 'Add repository').count(), await link(reader, 'Audit log').count()]).toEqual([0, 0]);

  await link(page, 'Members').click();
  await pick(rowOf(page, member.email).getByRole('combobox'), 'Admin');
  await link(reader, 'Audit log').waitFor();
  expect(await rowOf(page, owner.email).getByRole('combobox').count()).toBe(0);

  const roles = rowOf(await browser.open(owner, 'settings/members'), member.email).getByRole('combobox');
  await roles.click();
  await roles.page().getByRole('option', { name: 'Owner' }).waitFor();
  expect((await roles.page().getByRole('option').allTextContents()).toSorted()).toEqual(['Admin', 'Member', 'Owner']);

  await link(page, 'Tokens').click();
  await button(page, 'New token').click();
  await field(page, 'Name').fill('ci');
  await submit(page, 'Create');
  const token = await dialog(page).locator('code').textContent();
  expect((await stack.client(token, owner.workspaceId).getWorkspace()).context).toBe('We ship on Fridays.');
});
