/** Signs in through Vercel's emulators of Google, Okta and Entra ID, in a browser, with the settings that the docs give. */
import { randomUUID } from 'node:crypto';
import { ownPort, Stack } from '@retinue/testing';
import { ConsoleBrowser } from '@retinue/testing/browser';
import { createEmulator } from 'emulate';

const CLIENT = { client_id: 'retinue', client_secret: randomUUID(), name: 'Retinue' };
const TENANT = randomUUID();

let stack, browser, emulator;

beforeAll(async () => {
  stack = await Stack.start();
  browser = await ConsoleBrowser.start(stack);
});
afterEach(async () => {
  await browser.closePages();
  await emulator?.close();
});
afterAll(() => Promise.all([browser?.stop(), stack?.stop()]));

async function emulate(service, seed, client = {}) {
  const port = await ownPort();
  const oauth_clients = [{ ...CLIENT, ...client, redirect_uris: [`${stack.url}/sign-in/callback`] }];
  const baseUrl = `http://127.0.0.1:${port}`;
  emulator = await createEmulator({ service, port, baseUrl, seed: { [service]: { ...seed, oauth_clients } } });
}

async function restartWith(issuerPath, settings) {
  await stack.processes.standalone.stop();
  await stack.up({
    RETINUE_OIDC_ISSUER: emulator.url + issuerPath,
    RETINUE_OIDC_CLIENT_ID: CLIENT.client_id,
    RETINUE_OIDC_CLIENT_SECRET: CLIENT.client_secret,
    RETINUE_OIDC_NAME: 'the provider',
    ...settings,
  });
}

/** Returns the role that the person then has, or else the words that they are turned away with. */
async function signInAs(email) {
  const page = await browser.open(undefined, '/');
  await page.getByRole('button', { name: 'Continue with the provider' }).click();
  await page.getByRole('button').filter({ hasText: email }).click();
  const refusal = page.getByRole('button', { name: 'Start again' });
  await page.getByTitle('Account').or(refusal).waitFor();
  if (await refusal.isVisible()) return page.getByRole('main').textContent();
  return (await stack.owner.api.listMembers()).items.find((member) => member.email === email).role;
}

it('Google lets in a verified address at a domain that has a rule', async () => {
  const users = [
    { email: 'verified@example.com', hd: 'example.com' },
    { email: 'unconfirmed@example.com', hd: 'example.com', email_verified: false },
    { email: 'stranger@gmail.com' },
  ];
  await emulate('google', { users });
  await restartWith('', { RETINUE_OIDC_ROLES: 'domain:example.com=main:member' });

  expect(await signInAs('verified@example.com')).toBe('member');
  expect(await signInAs('unconfirmed@example.com')).toContain('no verified email address');
  expect(await signInAs('stranger@gmail.com')).toContain('has no access here');
});

it('Okta gives roles by group', async () => {
  const users = ['lead', 'visitor'].map((name) => ({
    okta_id: name,
    login: `${name}@example.com`,
    email: `${name}@example.com`,
  }));
  const groups = [{ okta_id: 'platform', name: 'Platform' }];
  const group_memberships = [{ group_okta_id: 'platform', user_okta_id: 'lead' }];
  await emulate('okta', { users, groups, group_memberships }, { auth_server_id: 'org' });
  await restartWith('', { RETINUE_OIDC_EXTRA_SCOPES: 'groups', RETINUE_OIDC_ROLES: 'group:Platform=main:admin' });

  expect(await signInAs('lead@example.com')).toBe('admin');
  expect(await signInAs('visitor@example.com')).toContain('has no access here');
});

it('Entra ID, which by default says nothing of verification, lets in only a domain that is trusted', async () => {
  const users = ['staff@example.com', 'guest@partner.example'].map((email) => ({ email, tenant_id: TENANT }));
  await emulate('microsoft', { users });
  await restartWith(`/${TENANT}/v2.0`, { RETINUE_OIDC_TRUSTED_DOMAINS: 'example.com' });
  for (const { email } of users) await stack.owner.api.inviteMember({ email, role: 'admin' });

  expect(await signInAs('staff@example.com')).toBe('admin');
  expect(await signInAs('guest@partner.example')).toContain('RETINUE_OIDC_TRUSTED_DOMAINS');
});
