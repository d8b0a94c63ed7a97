import { WebhookReceiver } from '@retinue/testing';
import { browser, dialog, field, owner, rowOf, sees } from './set-up.js';

/** Opens a page whose live stream has already had it read everything once. */
async function openLive(path) {
  const page = await browser.open(owner, 'about:blank');
  let reads = 0;
  const readAgain = page.waitForResponse((response) => response.url().endsWith('/api/v1/me') && (reads += 1) === 2);
  await page.goto(path);
  await readAgain;
  await page.locator('[aria-busy]').waitFor({ state: 'detached' });
  return page;
}

it('shows tokens, invitations and audit records that are made elsewhere', async () => {
  const { api } = owner;
  const tokens = await openLive('settings/tokens');
  const token = await api.createToken({ name: 'From a script' });
  await sees(tokens, 'From a script');
  await api.revokeToken({ token_id: token.id });
  await rowOf(tokens, 'From a script').waitFor({ state: 'detached' });
  await api.createJoinToken({ name: 'For the cluster' });
  await sees(tokens, 'For the cluster');

  const members = await openLive('settings/members');
  await api.inviteMember({ email: 'late@example.com' });
  await sees(members, 'late@example.com');

  const audit = await openLive('settings/audit');
  await api.createSkill({ name: 'audited-skill' });
  expect(await audit.locator('.row', { hasText: 'audited-skill' }).textContent()).toContain('skill.created');
});

it('shows a webhook, and its deliveries as they are made', async () => {
  const receiver = await WebhookReceiver.start();
  try {
    const page = await openLive('settings/webhooks');
    const { id } = await owner.api.createWebhook({ name: 'Deploys', url: receiver.url, events: ['skill.*'] });
    await sees(page, 'Deploys');

    const deliveries = await openLive(`settings/webhooks?webhook=${id}`);
    await owner.api.createSkill({ name: 'delivered-skill' });
    expect(await deliveries.locator('.row', { hasText: 'Delivered' }).textContent()).toContain('skill.created');
  } finally {
    receiver.stop();
  }
});

describe('a search by key', () => {
  let first, done;

  beforeAll(async () => {
    for (let number = 1; number <= 13; number += 1) {
      done = await owner.api.createIssue({ title: `Number ${number}.`, status: number === 13 ? 'done' : 'todo' });
      first ??= done;
    }
  });

  it('waits for the answer to all that was typed before Enter opens anything', async () => {
    const page = await browser.open(owner, 'skills');
    let answer;
    const held = new Promise((resolve) => (answer = resolve));
    await page.route(`**/issues?search=${done.identifier}*`, (route) => held.then(() => route.continue()));
    await page.locator('h1').waitFor();
    await page.keyboard.press('Control+k');
    await page.keyboard.type(first.identifier);
    await sees(dialog(page), first.title);
    await page.keyboard.type('3');
    await page.keyboard.press('Enter');
    await sees(dialog(page), 'Loading');
    answer();
    await page.waitForURL(/\/issues\//);
    expect(page.url().split('/').at(-1)).toBe(done.identifier);
  });

  it('finds a done issue in the list, which otherwise shows the open ones', async () => {
    const page = await browser.open(owner, 'issues');
    await sees(page, first.title);
    expect(await page.getByText(done.title).count()).toBe(0);
    await page.getByRole('searchbox').fill(done.identifier);
    await sees(page, done.title);
    await field(page, 'Status').selectOption('Open');
    await sees(page, 'Nothing matches');
  });
});
