import { until } from '@retinue/testing';
import { Team, to } from '../collab/set-up.js';
import { browser, button, dialog, field, link, owner, pick, sees, stack } from './set-up.js';

const MODELS = [{ id: 'opus', label: 'Opus', thinking_levels: [], service_tiers: [] }];
const LONG = Array.from({ length: 80 }, (_, index) => `Paragraph ${index}.`).join('\n\n');

let team, claude, codex;

beforeAll(async () => {
  team = Object.assign(new Team(), { stack, api: owner.api, ann: owner, nats: await stack.nats() });
  ({ claude, codex } = await team.addMachine(owner, { claude: MODELS, codex: [] }));
  team.runtime = claude;
});

/** Whether a person can see its middle: it is in the window, and nothing lies over it. */
const isInSight = (locator) =>
  locator.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
const comesIntoSight = (locator) => until('it to come into sight', () => isInSight(locator));

describe('a refusal', () => {
  it.each([
    [
      'en-GB',
      ['Name', 'Add starter', 'Label 1', 'Prompt 1', 'Create agent'],
      /^Conversation starters › item 1 › Label: must have at most \d+ characters\.$/,
    ],
    [
      'zh-CN',
      ['名称', '添加开场白', '标签 1', '提示词 1', '创建智能体'],
      /^对话开场白 › 第 1 项 › 标签：最多 \d+ 个字符。$/,
    ],
  ])('names the label, and scrolls into view: %s', async (locale, [name, add, label, prompt, create], expected) => {
    const viewport = { width: 1100, height: 500 };
    const page = await browser.open(owner, `agents/new?runtime=${claude.id}`, { locale, viewport });
    await field(page, name).fill('Starter');
    await button(page, add).click();
    await field(page, label).fill('x'.repeat(500));
    await field(page, prompt).fill('Go.');
    await page.getByRole('radio').last().scrollIntoViewIfNeeded();
    await button(page, create).click();
    expect(await page.getByRole('alert').textContent()).toMatch(expected);
    await comesIntoSight(page.getByRole('alert'));
    expect(await field(page, label).evaluate((input) => input === document.activeElement)).toBe(true);
  });

  it('shows no id of a skill that was deleted as the form was sent', async () => {
    const skill = await owner.api.createSkill({ name: 'short-lived' });
    const page = await browser.open(owner, `agents/new?runtime=${claude.id}`);
    await page.route('**/agents', async (route) => {
      if (route.request().method() === 'POST') await owner.api.deleteSkill({ skill_id: skill.id });
      await route.continue();
    });
    await field(page, 'Name').fill('Too late');
    await page.getByRole('checkbox', { name: skill.name }).check();
    await button(page, 'Create agent').click();
    expect(await page.getByRole('alert').textContent()).toBe(
      'Skills: one of those chosen is no longer in this workspace.',
    );
  });

  it('asks for a choice that was not made, and names a fallback by its place', async () => {
    const page = await browser.open(owner, 'squads');
    await button(page, 'New squad').first().click();
    await field(page, 'Name').fill('Leaderless');
    await button(dialog(page), 'Create').click();
    expect(await page.getByRole('alert').textContent()).toBe('Leader: must be chosen from the list.');

    const agent = await team.agent({ custom_args: ['--listen'] });
    const settings = await browser.open(owner, `agents/${agent.id}/settings?section=fallbacks`);
    await button(settings, /^Add/).click();
    await button(settings, 'Save').click();
    expect(await settings.getByRole('alert').textContent()).toMatch(
      /^Fallback runtimes › item 1 › Custom arguments: holds --listen, /,
    );
  });
});

it('says in a picker that its read has failed, and reads again', async () => {
  const issue = await team.issue();
  const agent = await team.agent();
  const page = await browser.open(owner, 'about:blank');
  await page.route('**/assignees', (route) => route.fulfill({ status: 500 }));
  await page.goto(`issues/${issue.identifier}`);
  await field(page, 'Assignee').click();
  await sees(dialog(page).getByRole('alert'), 'This could not be loaded');
  await page.unroute('**/assignees');
  await button(dialog(page), 'Retry').click();
  await dialog(page).getByRole('option', { name: agent.name }).waitFor();
  expect(await dialog(page).getByRole('alert').count()).toBe(0);
});

describe('on a long issue', () => {
  it('brings the run that a comment starts into sight, and then its answer', async () => {
    const agent = await team.agent();
    const issue = await team.issue({ description: LONG, no_start: true, ...to(agent) });
    const page = await browser.open(owner, `issues/${issue.identifier}`);
    expect(await isInSight(page.getByText('Paragraph 79.'))).toBe(false);
    await field(page, 'Comment').fill('Please look.');
    await button(page, 'Comment').click();
    const run = await team.take(await until('a run', async () => (await team.runs(issue))[0]));
    await run.say('First I read.\n\nThen I think.\n\nStill at work.');
    await comesIntoSight(page.getByText('Still at work.'));
    await run.finish(`The answer begins.\n\n${LONG}`);
    await comesIntoSight(page.getByText('The answer begins.'));
  });

  it("leaves a reader in place when someone else's comment arrives, and offers to show it", async () => {
    const issue = await team.issue({ description: LONG });
    const page = await browser.open(owner, `issues/${issue.identifier}`);
    await sees(page, 'Paragraph 0.');
    await page.locator('[aria-busy]').first().waitFor({ state: 'detached' });
    await team.comment(issue, 'From elsewhere.', { by: await stack.addPerson() });
    await button(page, 'Show what is new').waitFor();
    expect(await isInSight(page.getByText('Paragraph 0.'))).toBe(true);
    await button(page, 'Show what is new').click();
    await comesIntoSight(page.getByText('From elsewhere.'));
  });
});

describe('on another tool', () => {
  async function continueWithCodex(page) {
    await page.getByRole('radio', { name: /Codex/ }).check();
    await button(page, 'Continue').click();
  }
  async function created(page, name) {
    await button(page, 'Create agent').click();
    await sees(page, `${name} is ready`);
    return (await owner.api.listAgents({ ref: name })).items[0];
  }

  it("a duplicate names the old tool's arguments, and goes without them", async () => {
    const source = await team.agent({ name: 'Source', model: 'opus', custom_args: ['--max-turns', '40'] });
    const page = await browser.open(owner, `agents/new?from=${source.id}`);
    expect(await field(page, 'Argument 1').inputValue()).toBe('--max-turns');
    await button(page, 'Change').click();
    await continueWithCodex(page);
    await sees(page, 'are not copied: --max-turns 40');
    expect(await created(page, 'Source (copy)')).toMatchObject({ runtime_id: codex.id, model: '', custom_args: [] });
  });

  it('a new agent has no model of the tool that was left by going back', async () => {
    const page = await browser.open(owner, 'agents');
    await link(page, 'New agent').first().click();
    await page.getByRole('radio', { name: /Claude Code/ }).check();
    await button(page, 'Continue').click();
    await field(page, 'Name').fill('Went back');
    await pick(field(page, 'Model'), 'Opus');
    await page.goBack();
    await continueWithCodex(page);
    expect(await created(page, 'Went back')).toMatchObject({ runtime_id: codex.id, model: '' });
  });

  it('an agent that moves shows the arguments that it takes along', async () => {
    const agent = await team.agent({ custom_args: ['--max-turns', '40'] });
    const page = await browser.open(owner, `agents/${agent.id}/settings?section=runtime`);
    await page.getByRole('combobox', { name: 'Runtime' }).selectOption(codex.id);
    expect(await field(page, 'Argument 1').inputValue()).toBe('--max-turns');
  });
});
