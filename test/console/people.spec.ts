import { simulateMachine, until } from '@retinue/testing';
import { browser, button, dialog, owner, pick, sees, stack } from './set-up.js';

const nameOf = ({ email }) => email.split('@')[0];
const roleOf = async ({ api }) => (await api.getWorkspace()).role;

it('changes no role by arrow keys alone, asks before making an owner, and logs whose role it was', async () => {
  const member = await stack.addPerson();
  const page = await browser.open(owner, 'settings/members');
  const role = page.getByRole('combobox', { name: `Role of ${nameOf(member)}` });
  await role.focus();
  for (const key of ['ArrowUp', 'ArrowUp', 'Enter']) await page.keyboard.press(key);
  await page.getByRole('option', { name: 'Owner' }).waitFor();
  for (const key of ['ArrowUp', 'ArrowUp', 'Enter']) await page.keyboard.press(key);
  await sees(page, `Change the role of ${nameOf(member)} to Owner?`);
  await button(page, 'Cancel').click();
  expect(await roleOf(member)).toBe('member');

  for (const to of ['Owner', 'Admin']) {
    await pick(role, to);
    await button(page, 'Change role').click();
    await role.getByText(to).waitFor();
  }
  expect(await roleOf(member)).toBe('admin');

  await owner.api.removeMember({ user_id: member.id });
  await page.goto('settings/audit');
  await sees(page, `user: ${nameOf(member)} (${member.email}) · from: owner · to: admin`);
});

it('gives a new owner to an agent whose owner has left', async () => {
  const [leaver, heir] = [await stack.addPerson(), await stack.addPerson()];
  const { runtimes } = await simulateMachine(stack, { claude: [] }, leaver);
  const agent = await stack.addAgent(
    { runtime: runtimes.claude },
    { permission_mode: 'public_to', invocation_targets: [{ target_type: 'workspace' }] },
    leaver,
  );
  await owner.api.removeMember({ user_id: leaver.id });

  const page = await browser.open(owner, `agents/${agent.id}/settings?section=access`);
  await pick(button(page, 'Choose a new owner'), nameOf(heir));
  await button(dialog(page).or(page.getByRole('alertdialog')), 'Change owner').click();
  await until('the new owner', async () => (await owner.api.getAgent({ agent_id: agent.id })).owner_id === heir.id);
  expect(await heir.api.getAgent({ agent_id: agent.id })).toMatchObject({ permission_mode: 'private' });
});

it("changes neither an issue's repository nor the language by an arrow key", async () => {
  const { url } = await owner.api.addRepository({ url: 'https://example.com/team/app.git' });
  const { id: issue_id } = await owner.api.createIssue({ title: 'Stay put' });
  const page = await browser.open(owner, `issues/${issue_id}`);
  const repository = page.getByRole('combobox', { name: 'Repository' });
  await repository.press('ArrowDown');
  await pick(repository, url);
  await repository.getByText(url).waitFor();
  await repository.press('ArrowUp');
  await page.goto('settings/account');
  await page.getByRole('combobox', { name: 'Language' }).press('ArrowDown');

  expect(await page.evaluate(() => localStorage.getItem('language'))).toBeNull();
  expect(await owner.api.getIssue({ issue_id })).toMatchObject({ repository_url: url });
});
