import { createHash } from 'node:crypto';
import { newEmail, PASSWORD, unique } from '../permissions/world.js';
import { daysUntil, expire, nobody, owner, refused, stack } from './set-up.js';

async function personWithPassword() {
  const person = await stack.addPerson();
  await person.api.setPassword({ password: PASSWORD });
  return person;
}

const send = (method, path, headers, body) =>
  fetch(`${stack.url}/api/v1${path}`, {
    method,
    headers: { ...(body && { 'content-type': 'application/json' }), ...headers },
    body: JSON.stringify(body),
  });

async function startSession({ email }, headers = {}) {
  const response = await send('POST', '/sign-in/password', headers, { email, password: PASSWORD, session: true });
  const setCookie = response.headers.get('set-cookie');
  return { setCookie, cookie: setCookie.split(';')[0], authorization: `Bearer ${(await response.json()).token}` };
}

const statusOf = async ({ cookie = '', authorization = '' }) =>
  (await send('GET', '/me', { cookie, authorization })).status;

describe('a browser session', () => {
  it('needs both its cookie and the half that the page holds', async () => {
    const person = await personWithPassword();
    const [session, other] = [await startSession(person), await startSession(person)];
    expect(await statusOf(session)).toBe(200);
    expect(await statusOf({ cookie: session.cookie })).toBe(401);
    expect(await statusOf({ authorization: session.authorization })).toBe(401);
    expect(await statusOf({ ...session, cookie: other.cookie })).toBe(401);
  });

  it('lasts 30 days, in a cookie that scripts and other sites do not get, and over https only https', async () => {
    const person = await personWithPassword();
    expect((await startSession(person)).setCookie).toMatch(/; Max-Age=2592000; HttpOnly; SameSite=Strict$/);
    expect((await startSession(person, { origin: 'https://retinue.example.com' })).setCookie).toMatch(/; Secure$/);
    const sessions = (await person.api.listTokens()).items.filter(({ is_session }) => is_session);
    expect(sessions.map(({ expires_at }) => daysUntil(expires_at))).toEqual([30, 30]);
  });

  it('cannot be started by a form on another site', async () => {
    const { email } = await personWithPassword();
    const body = { email, password: PASSWORD, session: true };
    const response = await send('POST', '/sign-in/password', { 'content-type': 'text/plain' }, body);
    expect([response.status, response.headers.get('set-cookie')]).toEqual([400, null]);
  });

  it('ends on the server when it signs out, or when another changes the password', async () => {
    const person = await personWithPassword();
    const [leaving, changing, idle] = [
      await startSession(person),
      await startSession(person),
      await startSession(person),
    ];
    const as = ({ cookie, authorization }) => ({ cookie, authorization });
    expect((await send('POST', '/sign-out', as(leaving), {})).headers.get('set-cookie')).toContain('Max-Age=0');
    expect(await Promise.all([leaving, changing, idle].map(statusOf))).toEqual([401, 200, 200]);

    await send('PUT', '/me/password', as(changing), { current_password: PASSWORD, password: unique() + unique() });
    expect(await Promise.all([changing, idle].map(statusOf))).toEqual([200, 401]);
    await person.api.signOut();
    expect(await person.api.getMe()).toMatchObject({ id: person.id, has_password: true });
  });
});

describe('an approved sign-in', () => {
  async function approved(person) {
    const code = unique();
    const challenge = createHash('sha256').update(code).digest('hex');
    await person.api.approveSignIn({ challenge });
    return { code, challenge };
  }

  it('works once, for whoever holds the code and not just its hash', async () => {
    const person = await stack.addPerson();
    const { code, challenge } = await approved(person);
    await refused(nobody.redeemSignInLink({ code: challenge }), 'link_invalid');
    await refused(owner.api.approveSignIn({ challenge }), 'link_invalid');
    expect((await nobody.redeemSignInLink({ code })).user.id).toBe(person.id);
    await refused(nobody.redeemSignInLink({ code }), 'link_invalid');
  });

  it('expires, and cannot replace a password', async () => {
    const { code } = await approved(await personWithPassword());
    await expect(nobody.redeemSignInLink({ code, password: PASSWORD })).rejects.toThrow("operator's link");
    await expire('sign_in_codes', code);
    await refused(nobody.redeemSignInLink({ code }), 'link_invalid');
  });
});

it('shows what an invitation is for, without spending it', async () => {
  const email = newEmail();
  const { invite_code: code } = await owner.api.inviteMember({ email, role: 'admin' });
  expect(await nobody.previewInvitation({ code })).toEqual({
    workspace_name: 'Main',
    email,
    role: 'admin',
    has_account: false,
  });
  await nobody.acceptInvitation({ code });
  await refused(nobody.previewInvitation({ code }), 'link_invalid');
});
