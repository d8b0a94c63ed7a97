import { until } from '@retinue/testing';
import { Team } from '../collab/set-up.js';
import { browser, button, dialog, field, owner, stack } from './set-up.js';

let team, issue;

beforeAll(async () => {
  team = Object.assign(new Team(), { stack, api: owner.api, ann: owner });
  team.runtime = (await team.addMachine()).claude;
  issue = await team.issue();
});

const hasFocus = (locator) => locator.evaluate((element) => element === document.activeElement);
const getsFocus = (locator) => until('it to get the focus', () => hasFocus(locator));

it("starts a menu at its first item, and comes back to the menu's button from a dialog", async () => {
  const page = await browser.open(owner, `issues/${issue.identifier}`);
  const actions = button(page, `Actions for ${issue.identifier}`);
  await actions.press('Enter');
  await getsFocus(page.getByRole('menuitem').first());
  await page.keyboard.press('End');
  await getsFocus(page.getByRole('menuitem', { name: 'Delete' }));
  await page.keyboard.press('Enter');
  await getsFocus(button(dialog(page), 'Cancel'));
  await page.keyboard.press('Escape');
  await getsFocus(actions);
  expect(await dialog(page).count()).toBe(0);
});

it('shows where the focus is at every stop of a long form, and never leaves it under the bottom bar', async () => {
  const viewport = { width: 1100, height: 680 };
  const page = await browser.open(owner, `agents/new?runtime=${team.runtime.id}`, { viewport });
  await field(page, 'Thinking level').waitFor();
  await page.locator('main').focus();
  const unseen = [];
  while (!(await hasFocus(button(page, 'Create agent')))) {
    await page.keyboard.press('Tab');
    const fault = await page.evaluate(() => {
      const focused = document.activeElement;
      const { x, y, width, height } = focused.getBoundingClientRect();
      const isCovered = !focused.contains(document.elementFromPoint(x + width / 2, y + Math.min(height / 2, 16)));
      return (isCovered || getComputedStyle(focused).outlineStyle === 'none') && focused.outerHTML.slice(0, 120);
    });
    if (fault) unseen.push(fault);
  }
  expect(unseen).toEqual([]);
});

it('opens a picker on its present value', async () => {
  const { identifier } = await team.issue({ status: 'in_review' });
  const page = await browser.open(owner, `issues/${identifier}`);
  await field(page, 'Status').press('Enter');
  expect(await dialog(page).getByRole('option', { selected: true }).textContent()).toBe('In review');
});
