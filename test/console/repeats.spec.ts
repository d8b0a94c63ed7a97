import { run, until } from '@retinue/testing';
import { browser, button, dialog, field, fromMenu, link, owner, region, sees, stack } from './set-up.js';

let api, machine;

beforeAll(async () => {
  ({ api } = owner);
  machine = await stack.startDaemon();
});

/** Two clicks in one place, the second of which waits until the first has been answered. */
async function slowDoubleClick(control) {
  const page = control.page();
  const answered = page.waitForResponse(
    (response) => response.request().method() === 'POST' && response.status() === 201,
  );
  await control.click();
  await answered;
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

const WAYS = [
  ['a double click', (control) => control.dblclick()],
  ['a slow double click', slowDoubleClick],
  [
    'two clicks before the page is drawn again',
    (control) => control.evaluate((element) => [element.click(), element.click()]),
  ],
];

/** Counts the keys that a page has sent writes under, since each key acts once. */
function keysSentBy(page, path) {
  const keys = new Set();
  page.on(
    'request',
    (request) =>
      request.method() === 'POST' && request.url().endsWith(path) && keys.add(request.headers()['idempotency-key']),
  );
  return keys;
}

describe.each(WAYS)('after %s', (_, press) => {
  it('Retry starts one run', async () => {
    const agent = await stack.addAgent(machine);
    const { id } = await run(api, agent, { result: 'It broke.', is_error: true });
    const page = await browser.open(owner, `runs/${id}`);
    const keys = keysSentBy(page, '/retry');
    await press(button(page, 'Retry'));
    await link(page, 'Earlier run').waitFor();
    expect([keys.size, (await api.listTasks({ agent_id: agent.id })).items.length]).toEqual([1, 2]);
  });

  it('a comment is posted once', async () => {
    const { id: issue_id } = await api.createIssue({ title: 'Clicked' });
    const page = await browser.open(owner, `issues/${issue_id}`);
    const keys = keysSentBy(page, '/comments');
    await field(page, 'Comment').fill('Once.');
    await press(button(page, 'Comment'));
    await sees(page.getByRole('article'), 'Once.');
    expect([keys.size, (await api.listComments({ issue_id })).items.length]).toEqual([1, 1]);
  });

  it('one webhook is added, and its secret is shown once', async () => {
    const before = (await api.listWebhooks()).items.length;
    const page = await browser.open(owner, 'settings/webhooks');
    await button(page, 'Add webhook').click();
    await field(page, 'URL').fill(`${stack.url}/nowhere`);
    await field(page, 'squad.*').check();
    await press(button(dialog(page), 'Add'));
    await sees(page, 'whsec_');
    expect([await page.getByText('whsec_').count(), (await api.listWebhooks()).items.length]).toEqual([1, before + 1]);
  });

  it('Duplicate makes one copy', async () => {
    const { id, name } = await stack.addAgent(machine);
    const page = await browser.open(owner, `agents/${id}`);
    const keys = keysSentBy(page, '/copy');
    await fromMenu(page, name, 'Duplicate');
    await press(button(page, 'Create agent'));
    await sees(page, 'is ready');
    expect([keys.size, (await api.listAgents({ search: name })).items.length]).toEqual([1, 2]);
  });
});

/** The server gets each write to this path, and the page none of the replies, until the returned function is called. */
async function loseReplies(page, path) {
  let isLosing = true;
  await page.route(`**/api/**${path}`, async (route) => {
    if (!isLosing || route.request().method() !== 'POST') return route.fallback();
    await route.fetch();
    return route.abort('connectionreset');
  });
  return () => (isLosing = false);
}

it('posts a comment once when it is sent again after a lost reply, and again when it is typed again', async () => {
  const { id: issue_id } = await api.createIssue({ title: 'Lost' });
  const count = async () => (await api.listComments({ issue_id })).items.length;
  const page = await browser.open(owner, `issues/${issue_id}`);
  const mend = await loseReplies(page, '/comments');
  await field(page, 'Comment').fill('Again.');
  await button(page, 'Comment').click();
  await sees(page.locator('form'), 'The server cannot be reached');
  mend();
  await button(page, 'Comment').click();
  await until('the box to empty', async () => (await field(page, 'Comment').inputValue()) === '');
  expect(await count()).toBe(1);
  await sees(page, 'If it went through, nothing new was added.');

  await field(page, 'Comment').fill('Again.');
  await button(page, 'Comment').click();
  await until('the second comment', async () => (await count()) === 2);
});

it('sends a chat’s first message once after a lost reply', async () => {
  const agent = await stack.addAgent(machine);
  const page = await browser.open(owner, `chat?agent=${agent.id}`);
  const mend = await loseReplies(page, '/messages');
  await field(page, `Message ${agent.name}`).fill('Hello there.');
  await page.keyboard.press('Enter');
  await sees(page.locator('form'), 'The server cannot be reached');
  mend();
  await field(page, `Message ${agent.name}`).press('Enter');
  await sees(region(page, 'Messages'), 'Hello there.');
  expect([(await api.listChats()).items.length, (await api.listTasks({ agent_id: agent.id })).items.length]).toEqual([
    1, 1,
  ]);
});
