import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { simulateMachine, until } from '@retinue/testing';
import { EVERYONE } from '../collab/set-up.js';
import {
  browser,
  button,
  dialog,
  field,
  fromMenu,
  holds,
  link,
  owner,
  pick,
  region,
  rowOf,
  save,
  sees,
  stack,
  submit,
} from './set-up.js';

const LARGE = { id: 'large', label: 'Large', thinking_levels: ['low', 'high'], service_tiers: ['fast'] };

let api, admin, member, machine, simulated;

beforeAll(async () => {
  ({ api } = owner);
  const CLAUDE_CONFIG_DIR = join(stack.standIns.directory, 'claude');
  mkdirSync(CLAUDE_CONFIG_DIR, { mode: 0o755 });
  writeFileSync(
    join(CLAUDE_CONFIG_DIR, '.claude.json'),
    JSON.stringify({ mcpServers: { tracker: { command: 'a' }, local: { command: 'b' } } }),
  );
  [admin, member, machine, { runtimes: simulated }] = await Promise.all([
    stack.addPerson('admin'),
    stack.addPerson(),
    stack.startDaemon({ env: { CLAUDE_CONFIG_DIR } }),
    simulateMachine(stack, { codex: [LARGE], copilot: [], qwenpaw: [] }),
  ]);
  for (const { id } of [machine.runtime, simulated.codex])
    await api.setRuntimeVisibility({ runtime_id: id, visibility: 'public' });
});

const add = (fields, creator) => stack.addAgent(machine, fields, creator);
const named = async (ref) => (await api.listAgents({ ref })).items[0];
const current = ({ id }) => api.getAgent({ agent_id: id });

it('lets a member create an agent in three steps, on a runtime that they may use', async () => {
  await add({ name: 'Taken' });
  const skill = await api.createSkill({ name: 'checklist' });
  const page = await browser.open(member, 'agents');
  await link(page, 'New agent').first().click();
  expect(await page.getByRole('radio', { name: /QwenPaw/ }).isDisabled()).toBe(true);
  await page.getByRole('radio', { name: /Codex/ }).check();
  await button(page, 'Continue').click();

  await field(page, 'Name').fill('taken');
  await button(page, 'Add starter').click();
  await field(page, 'Label 1').fill('Review');
  await field(page, 'Prompt 1').fill('Review the diff.');
  await field(page, 'Instructions').fill('Be brief.');
  await page.getByRole('checkbox', { name: 'checklist' }).check();
  await pick(field(page, 'Model'), 'Large');
  await field(page, 'Thinking level').selectOption('high');
  await field(page, 'Service tier').selectOption('fast');
  await page.getByRole('radio', { name: /Specific people/ }).check();
  await page.getByRole('checkbox', { name: admin.email }).check();
  await button(page, 'Create agent').click();
  await page.locator('input[aria-invalid=true]:focus').fill('By hand');
  await button(page, 'Create agent').click();

  await sees(page, `It runs on ${simulated.codex.name}`);
  const agent = await named('By hand');
  expect(agent).toMatchObject({
    owner_id: member.id,
    runtime_id: simulated.codex.id,
    instructions: 'Be brief.',
    model: 'large',
    thinking_level: 'high',
    service_tier: 'fast',
    conversation_starters: [{ label: 'Review', prompt: 'Review the diff.' }],
    skills: [{ id: skill.id }],
    invocation_targets: [{ target_id: admin.id }],
  });

  await link(page, /Add it to a squad/).click();
  await button(page, 'New squad').first().click();
  await field(page, 'Name').fill('Crew');
  await submit(page, 'Create');
  await sees(rowOf(page, 'By hand'), 'Leader');
});

it('duplicates an agent without its secrets, and without its model on another runtime', async () => {
  const source = await add({
    name: 'Source',
    runtime_id: simulated.codex.id,
    model: 'large',
    instructions: 'Copy me.',
    custom_args: ['--strict-config'],
    custom_env: { KEY: 'secret' },
    ...EVERYONE,
  });
  const page = await browser.open(member, `agents/${source.id}`);
  await fromMenu(page, 'Source', 'Duplicate');
  await button(page, 'Create agent').click();
  await sees(page, 'Source (copy) is ready');
  expect(await named('Source (copy)')).toMatchObject({
    owner_id: member.id,
    model: 'large',
    instructions: 'Copy me.',
    custom_args: ['--strict-config'],
    visibility: 'workspace',
    has_custom_env: false,
  });

  await page.goBack();
  await fromMenu(page, 'Source', 'Duplicate');
  await button(page, 'Change').click();
  await page.getByRole('radio', { name: /Claude Code/ }).check();
  await button(page, 'Continue').click();
  await button(page, 'Create agent').click();
  await sees(page, 'Source (copy 2) is ready');
  expect(await named('Source (copy 2)')).toMatchObject({
    runtime_id: machine.runtime.id,
    model: '',
    instructions: 'Copy me.',
  });
});

it('shows MCP servers in three groups, with what overrides what', async () => {
  const settings = await browser.open(admin, 'settings/mcp');
  await button(settings, 'Add server').click();
  await field(settings, 'Name').fill('tracker');
  await field(settings, 'Transport').selectOption('Streamable HTTP');
  await field(settings, 'URL').fill('https://example.com/write-only');
  await submit(settings, 'Save');
  await sees(rowOf(settings, 'tracker'), 'Not assigned to any agent');

  const agent = await add({}, member);
  const page = await browser.open(member, `agents/${agent.id}/mcp`);
  const [own, library, inherited] = ['Managed by Retinue', 'From the workspace library', 'Inherited from runtime'].map(
    (name) => region(page, name),
  );
  await sees(inherited, 'local');
  await pick(button(library, 'Add from workspace'), 'tracker');
  await sees(rowOf(inherited, 'tracker'), 'Overridden by Retinue');
  await sees(rowOf(settings, 'tracker'), 'Used by 1 agent');
  await library.getByRole('switch').click();
  await inherited.getByText('Overridden').waitFor({ state: 'detached' });
  await library.getByRole('switch', { checked: false }).click();
  await sees(rowOf(inherited, 'tracker'), 'Overridden by Retinue');

  await button(own, 'Add MCP').click();
  await field(page, 'Name').fill('tracker');
  await field(page, 'Command').fill('npx');
  await page.getByRole('radio', { name: 'JSON' }).check();
  expect(JSON.parse(await field(page, 'Configuration').inputValue())).toEqual({ type: 'stdio', command: 'npx' });
  await field(page, 'Configuration').fill('{ "command": "own-server", "env": { "KEY": "own-secret" } }');
  await submit(page, 'Save');
  await sees(library, 'Overridden');
  await inherited.getByRole('switch').click();
  await sees(rowOf(inherited, 'local'), 'Off');
  expect((await current(agent)).inherit_runtime_mcp).toBe(false);
  await button(page, 'Actions for tracker').click();
  expect(await page.getByRole('menuitem').allTextContents()).toEqual(['Replace configuration', 'Remove']);

  await fromMenu(settings, 'tracker', 'Replace configuration');
  await holds(field(settings, 'Command'), '');
  await settings.goto(`agents/${agent.id}/mcp`);
  await fromMenu(settings, 'tracker', 'Unlock and edit');
  await holds(field(dialog(settings), 'Value 1'), 'own-secret');
});

it('unlocks variables for an admin alone, takes a pasted .env, and shows the record in the audit log', async () => {
  const agent = await add({ name: 'Keyed', custom_env: { API_KEY: 'first-secret' }, ...EVERYONE });
  const path = `agents/${agent.id}/settings?section=variables`;
  const asMember = await browser.open(member, path);
  await sees(asMember, '1 variable, locked');
  expect(await button(asMember, 'Unlock').count()).toBe(0);
  await asMember.goto('settings/audit');
  await sees(asMember, 'This is not open to you');

  const page = await browser.open(admin, path);
  await button(page, 'Unlock').click();
  await holds(field(page, 'Value 1'), 'first-secret');
  await button(page, 'Paste a .env').click();
  await field(page, 'Contents of the file').fill('# pasted\nexport PEM="a\\nb"\n');
  await submit(page, 'Add');
  await button(page, 'Save').click();
  await sees(page, '2 variables, locked');

  await until('the record', async () => (await api.listAudit({ action: 'agent.env_unlocked' })).items.length > 0);
  await page.goto('settings/audit');
  await sees(page, /^Verified: \d+ records/);
  await field(page, 'Action').selectOption('Variables unlocked');
  await until('the filter', async () => (await page.getByRole('listitem').count()) === 1);
  await sees(rowOf(page, 'Keyed').filter({ hasText: admin.email.split('@')[0] }), 'keys: API_KEY');
  expect(page.url()).toContain('action=agent.env_unlocked');
  expect((await api.getAgentEnv({ agent_id: agent.id })).custom_env).toEqual({ API_KEY: 'first-secret', PEM: 'a\nb' });
});

it('shows a reserved argument in place, also when the runtime changes', async () => {
  const agent = await add({
    runtime_id: simulated.codex.id,
    custom_args: ['--strict-config', '-c', 'model_verbosity=low'],
  });
  const page = await browser.open(owner, `agents/${agent.id}/settings?section=runtime`);
  await field(page, 'Runtime').selectOption(machine.runtime.id);
  await button(page, 'Save').click();
  await holds(page.locator('input[aria-invalid=true]'), '-c');
  expect(await page.getByRole('alert').textContent()).toContain('-c');
  await button(page, 'Clear the arguments').click();
  await save(page);
  expect(await current(agent)).toMatchObject({ runtime_id: machine.runtime.id, custom_args: [] });
});

it("leaves out what a tool lacks, and keeps an admin from running or sharing someone else's agent", async () => {
  const [withoutMcp, withoutModel] = [
    await add({ runtime_id: simulated.copilot.id }),
    await add({ runtime_id: simulated.qwenpaw.id }),
  ];
  const page = await browser.open(admin, `agents/${withoutMcp.id}/settings?section=access`);
  await sees(page, 'Only the agent’s owner can change Access.');
  expect(await page.getByRole('radio', { name: /Entire workspace/ }).isDisabled()).toBe(true);
  expect([await link(page, 'MCP').count(), await button(page, 'Give a task').count()]).toEqual([0, 0]);
  await page.goto(`agents/${withoutModel.id}/settings?section=runtime`);
  expect([await field(page, 'Model').textContent(), await field(page, 'Model').isDisabled()]).toEqual([
    'Managed by runtime',
    true,
  ]);
});

it("guards unsaved text, replaces nobody's change unseen, and rolls back", async () => {
  const agent = await add({ instructions: 'First.' });
  const page = await browser.open(owner, `agents/${agent.id}/instructions`);
  await field(page, 'Instructions').fill('Mine.');
  await link(page, 'Revisions').click();
  await submit(page, 'Cancel');
  await holds(field(page, 'Instructions'), 'Mine.');

  await admin.api.updateAgent({ agent_id: agent.id, instructions: 'Theirs.', name: 'Renamed meanwhile' });
  await sees(page, 'Renamed meanwhile');
  await button(page, 'Save').click();
  await sees(page, 'Someone changed this');
  expect((await current(agent)).instructions).toBe('Theirs.');
  await save(page);

  await link(page, 'Revisions').click();
  await sees(page, '-Theirs.');
  await sees(page, '+Mine.');
  await link(page, /Revision 1/).click();
  await button(page, 'Roll back to this').click();
  await submit(page, 'Roll back to this');
  await sees(page, 'Revision 4');
  expect(await current(agent)).toMatchObject({ instructions: 'First.', name: agent.name });
});

it('imports a skill from a file, and edits it', async () => {
  const page = await browser.open(member, 'skills');
  await button(page, 'Import').click();
  await page.getByRole('radio', { name: 'File' }).check();
  await page.locator('input[type=file]').setInputFiles({
    name: 'SKILL.md',
    mimeType: 'text/markdown',
    buffer: Buffer.from('---\nname: imported\ndescription: From a file\n---\nOld text\n'),
  });
  await submit(page, 'Import');
  await field(page, 'SKILL.md').fill((await field(page, 'SKILL.md').inputValue()).replace('Old', 'New'));
  await save(page);
  const { id: skill_id } = (await api.listSkills()).items.find(({ name }) => name === 'imported');
  expect((await api.getSkill({ skill_id })).content).toContain('New text');
});

it("keeps a file's line endings, and an edit whose skill is deleted meanwhile", async () => {
  const { id: skill_id } = await api.createSkill({ name: 'windows' });
  await api.putSkillFile({ skill_id, path: 'run.bat', content: 'one\r\ntwo\r\n' });
  const page = await browser.open(owner, `skills/${skill_id}?file=run.bat`);
  await field(page, 'run.bat').fill('one\nthree\n');
  await save(page);
  expect((await api.getSkill({ skill_id })).files).toMatchObject([{ content: 'one\r\nthree\r\n' }]);

  await field(page, 'run.bat').fill('Unsaved');
  const refusal = page.waitForResponse((response) => response.status() === 404);
  await api.deleteSkill({ skill_id });
  await refusal;
  await button(page, 'Save').click();
  await sees(page, 'no such skill');
  expect(await field(page, 'run.bat').inputValue()).toBe('Unsaved');
  await button(page, 'Discard').click();
  await sees(page, 'Not found');
});

it('opens an agent again that was out of reach for a while', async () => {
  const { id: agent_id, name } = await add({
    permission_mode: 'public_to',
    invocation_targets: [{ target_type: 'workspace' }],
  });
  const page = await browser.open(member, `agents/${agent_id}`);
  await sees(page, name);
  await api.updateAgent({ agent_id, permission_mode: 'private' });
  await sees(page, 'Not found');
  await api.updateAgent({ agent_id, permission_mode: 'public_to', invocation_targets: [{ target_type: 'workspace' }] });
  await link(page, 'Agents').click();
  await link(page, new RegExp(name)).click();
  await page.getByRole('heading', { level: 1, name }).waitFor();
  expect(await page.getByText('Not found').count()).toBe(0);
});

it("follows a change to a field whose edit was undone, and replaces nobody's change to a skill unseen", async () => {
  const { id: skill_id } = await api.createSkill({ name: 'shared', description: 'First.' });
  const page = await browser.open(owner, `skills/${skill_id}`);
  for (const text of ['Undone.', 'First.']) await field(page, 'Description').fill(text);
  await admin.api.updateSkill({ skill_id, description: 'Second.' });
  await holds(field(page, 'Description'), 'Second.');

  await field(page, 'Description').fill('Mine.');
  await admin.api.updateSkill({ skill_id, description: 'Theirs.', name: 'renamed' });
  await holds(field(page, 'Name'), 'renamed');
  await button(page, 'Save').click();
  await sees(page, 'Someone changed this');
  expect((await api.getSkill({ skill_id })).description).toBe('Theirs.');
  await save(page);
  expect(await api.getSkill({ skill_id })).toMatchObject({ name: 'renamed', description: 'Mine.' });
});

it('takes a level for a model whose levels are not listed, and has no switch for servers that a tool cannot hide', async () => {
  const unlisted = { ...LARGE, thinking_levels: [], service_tiers: [], thinking_levels_unknown: true };
  const { dsh } = (await simulateMachine(stack, { dsh: [unlisted] }, owner)).runtimes;
  const agent = await add({ runtime_id: dsh.id, model: 'large' });
  const page = await browser.open(owner, `agents/${agent.id}/settings?section=runtime`);
  await field(page, 'Thinking level').fill('high');
  await save(page);
  expect((await current(agent)).thinking_level).toBe('high');

  await link(page, 'MCP').click();
  const inherited = region(page, 'Inherited from runtime');
  await inherited.waitFor();
  expect([dsh.tool_info.hides_mcp_servers, await inherited.getByRole('switch').count()]).toEqual([false, 0]);
});

it('shows an uploaded avatar, and renames and shares a runtime', async () => {
  const agent = await add();
  const page = await browser.open(owner, `agents/${agent.id}/settings`);
  await button(page, 'Change the avatar').click();
  await page.locator('input[type=file]').setInputFiles({
    name: 'avatar.png',
    mimeType: 'image/png',
    buffer: await button(page, 'Change the avatar').screenshot(),
  });
  await until('the image', () => page.locator('figure img').evaluate((image) => image.naturalWidth > 0));

  await link(page, 'Runtimes').click();
  await fromMenu(page, simulated.qwenpaw.name, 'Rename');
  await field(page, 'Name').fill('Spare');
  await submit(page, 'Rename');
  await fromMenu(page, 'Spare', 'Share with the workspace');
  await submit(page, 'Share with the workspace');
  await sees(rowOf(page, 'Spare'), 'Shared');
  expect((await member.api.listRuntimes()).items.find(({ id }) => id === simulated.qwenpaw.id)).toMatchObject({
    custom_name: 'Spare',
    can: ['use'],
  });
});

it('exports agents, shows the diff before applying a file, and warns of a restriction that an import loses', async () => {
  const agent = await stack.addAgent(machine, { name: 'In Files', instructions: 'Before.' });
  const page = await browser.open(owner, 'agents');
  const open = async (name) => {
    await button(page, 'Files').click();
    await page.getByRole('menuitem', { name }).click();
  };
  const upload = (name, text) =>
    dialog(page)
      .locator('input[type=file]')
      .setInputFiles({ name, mimeType: 'text/markdown', buffer: Buffer.from(text) });

  const [download] = await Promise.all([page.waitForEvent('download'), open('Export as files')]);
  const archive = readFileSync(await download.path(), 'base64');
  expect(await api.planAgents({ archive })).toMatchObject({ changes: [], problems: [] });

  await open('Apply files');
  await upload('a.md', '---\nretinue: 1\nname: In Files\nvariables: [API_KEY]\n---\nAfter.');
  await sees(dialog(page), 'Before.');
  await sees(dialog(page), 'In Files: the variable API_KEY');
  await api.updateAgent({ agent_id: agent.id, instructions: 'Meanwhile.' });
  await button(dialog(page), 'Apply').click();
  await sees(dialog(page), 'changed since the plan was made');
  await sees(dialog(page), 'Meanwhile.');
  await submit(page, 'Apply');
  expect((await api.getAgent({ agent_id: agent.id })).instructions).toBe('After.');

  await open('Import an agent');
  await upload('careful.md', '---\npermission:\n  edit: deny\ntemperature: 0.1\n---\nLook only.');
  await sees(dialog(page), 'could do more than its file allows');
  await submit(page, 'Import without these restrictions');
  expect((await api.listAgents({ ref: 'careful' })).items).toMatchObject([{ instructions: 'Look only.' }]);
});

it("sets an agent's fallbacks and budget, and the workspace's budget and prices", async () => {
  const { id: agent_id } = await add();
  const page = await browser.open(owner, `agents/${agent_id}/settings?section=fallbacks`);
  for (const [place, runtime] of [
    [1, simulated.copilot],
    [2, simulated.codex],
  ]) {
    await button(page, 'Add a fallback').click();
    await page.getByRole('combobox', { name: `Fallback ${place}` }).selectOption(runtime.id);
  }
  await pick(field(page, 'Model').last(), 'Large');
  await button(page, 'Try this one sooner').last().click();
  await save(page);

  await link(page, 'Budget').click();
  await field(page, 'Tokens a month').pressSequentially('200m');
  await field(page, 'US dollars a month').pressSequentially('1,5');
  await button(page, 'Save').click();
  await sees(page, 'Enter US dollars with no comma, such as 2.50.');
  expect((await api.getAgent({ agent_id })).budget).toEqual({});
  await field(page, 'US dollars a month').fill('12.5');
  await save(page);
  await sees(page, 'US$0.00 of US$12.50');
  expect(await api.getAgent({ agent_id })).toMatchObject({
    fallback_runtimes: [{ runtime_id: simulated.codex.id, model: 'large' }, { runtime_id: simulated.copilot.id }],
    budget: { monthly_tokens: 200_000_000, monthly_usd: 12.5 },
  });

  await page.goto('settings/budget');
  await button(page, 'Add a price').click();
  const typed = { 'Tokens a month': '5000000', 'Model, or prefix*': 'large', Input: '0.25', Output: '2' };
  for (const [label, text] of Object.entries(typed)) await field(page, label).fill(text);
  await save(page);
  const { budget, prices } = await api.getWorkspaceBudget({});
  expect([budget, prices]).toEqual([{ monthly_tokens: 5e6 }, [{ model: 'large', input: 0.25, output: 2 }]]);
});
