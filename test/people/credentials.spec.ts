import { createHash } from 'node:crypto';
import { hostname } from 'node:os';
import { signInWithPassword } from '@retinue/contracts';
import { run, until } from '@retinue/testing';
import pg from 'pg';
import { newEmail, PASSWORD, unique } from '../permissions/world.js';
import {
  computerOf,
  daysUntil,
  expire,
  founder,
  inBrowser,
  nobody,
  owner,
  refused,
  stack,
  withPassword,
} from './set-up.js';

describe('an invitation', () => {
  it('is a link that lasts 7 days, works once and signs the newcomer in', async () => {
    const email = newEmail();
    const invitation = await computerOf(owner).json(
      'workspace',
      'member',
      'invite',
      email.toUpperCase(),
      '--role',
      'admin',
    );
    expect(daysUntil(invitation.expires_at)).toBe(7);
    expect((await fetch(invitation.invite_url)).status).toBe(200);

    const computer = computerOf();
    computer.profile.update({ server_url: undefined });
    expect(
      await computer.cli(['join', invitation.invite_url, '--name', 'Newcomer', '--password-stdin'], {
        input: PASSWORD,
      }),
    ).toMatchObject({ exitCode: 0 });
    expect(await computer.json('auth', 'status')).toMatchObject({ email, name: 'Newcomer', server_url: stack.url });
    expect(await computer.json('workspace', 'get')).toMatchObject({ slug: 'main', role: 'admin' });
    await nobody.signInWithPassword({ email, password: PASSWORD });
    await refused(nobody.acceptInvitation({ code: invitation.invite_code }), 'link_invalid');
    await refused(owner.api.inviteMember({ email }), 'already_member');
    await refused(owner.api.inviteMember({ email: newEmail(), role: 'owner' }), 'invalid_input');
  });

  it('admits one of several who use it at once', async () => {
    const { invite_code: code } = await owner.api.inviteMember({ email: newEmail() });
    const attempts = await Promise.allSettled([1, 2, 3].map(() => nobody.acceptInvitation({ code })));
    expect(attempts.flatMap(({ reason }) => reason?.code ?? [])).toEqual(['link_invalid', 'link_invalid']);
  });

  it('is void once expired, withdrawn or replaced', async () => {
    const person = await founder();
    const invite = (email = newEmail()) => person.api.inviteMember({ email });
    const [expired, withdrawn, replaced] = [await invite(), await invite(), await invite()];
    const computer = computerOf(person);
    await expire('invitations', expired.invite_code);
    await computer.json('workspace', 'member', 'uninvite', withdrawn.email);
    await invite(replaced.email);

    for (const { invite_code: code } of [expired, withdrawn, replaced])
      await refused(nobody.acceptInvitation({ code }), 'link_invalid');
    expect(await computer.json('workspace', 'member', 'invitations')).toMatchObject([{ email: replaced.email }]);
  });

  it('never opens or changes an account that has proved its address', async () => {
    const [invited, inviter] = [await withPassword(), await stack.addOutsider()];
    await stack.sql('UPDATE access.users SET email_proved = true WHERE id = $1', [invited.id]);
    const { invite_code: code } = await inviter.api.inviteMember({ email: invited.email.toUpperCase() });
    const acceptance = { code, name: 'Renamed', password: 'another long password' };
    for (const api of [nobody, inviter.api]) await refused(api.acceptInvitation(acceptance), 'unauthenticated');

    const { user, workspace_id } = await invited.api.acceptInvitation(acceptance);
    expect([await invited.api.getMe(), inviter.workspaceId]).toMatchObject([user, workspace_id]);
    expect(user.name).not.toBe('Renamed');
    await refused(
      nobody.signInWithPassword({ email: invited.email, password: acceptance.password }),
      'unauthenticated',
    );
  });
});

describe('a password', () => {
  it('signs in, is stored hashed, and is changed only with the current one', async () => {
    const { email, id } = await withPassword();
    const computer = computerOf();
    const login = async (input) =>
      (await computer.cli(['login', '--email', email, '--password-stdin'], { input })).exitCode;
    const change = async (current) =>
      (await computer.cli(['auth', 'password'], { input: `the next password\n${current}\n` })).exitCode;

    expect([await login('wrong'), await login(`${PASSWORD}\n`)]).toEqual([3, 0]);
    expect([await change('wrong'), await change(PASSWORD)]).toEqual([3, 0]);
    expect([await login(PASSWORD), await login('the next password')]).toEqual([3, 0]);
    const [{ password_hash }] = await stack.sql('SELECT password_hash FROM access.users WHERE id = $1', [id]);
    expect(password_hash).toMatch(/^scrypt:32768:/);

    await computer.cli(['auth', 'logout']);
    expect((await computer.cli(['auth', 'status'])).exitCode).toBe(3);
  });

  it('is refused in the same words for a wrong one, an account without one and no account', async () => {
    const emails = [(await withPassword()).email, (await stack.addPerson()).email, newEmail()];
    const errors = await Promise.all(
      emails.map((email) =>
        nobody.signInWithPassword({ email, password: 'wrong' }).catch((error) => error.toProblem()),
      ),
    );
    expect(errors[0].code).toBe('unauthenticated');
    expect(errors).toEqual(Array(3).fill(errors[0]));
  });

  it('can be guessed ten times in a quarter of an hour, even in parallel', async () => {
    const [{ email }, other] = [await withPassword(), await withPassword()];
    const codes = await Promise.all(
      Array.from({ length: 14 }, () =>
        nobody.signInWithPassword({ email, password: 'wrong' }).catch(({ code }) => code),
      ),
    );
    expect(codes.toSorted((a, b) => a.localeCompare(b))).toEqual([
      ...Array(4).fill('too_many_attempts'),
      ...Array(10).fill('unauthenticated'),
    ]);
    await refused(nobody.signInWithPassword({ email, password: PASSWORD }), 'too_many_attempts');
    await stack.sql(`UPDATE access.attempts SET since = now() - interval '5 minutes'`);
    const { headers } = await fetch(stack.url + signInWithPassword.path, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ email, password: PASSWORD }),
    });
    expect(Math.ceil(Number(headers.get('retry-after')) / 300)).toBe(2);
    await nobody.signInWithPassword({ email: other.email, password: PASSWORD });

    await stack.sql(`UPDATE access.attempts SET since = since - interval '15 minutes'`);
    expect((await nobody.signInWithPassword({ email, password: PASSWORD })).user.email).toBe(email);
  });

  it('still signs others in after a hundred wrong ones from their address, where each account then gets three tries', async () => {
    const [person, guessed] = [await withPassword(), await withPassword()];
    const attempt = ({ email }, password) =>
      nobody.signInWithPassword({ email, password }).then(
        () => 'signed in',
        ({ code }) => code,
      );
    const sprayed = { email: newEmail() };
    await Promise.all(Array.from({ length: 101 }, () => attempt(sprayed, 'wrong')));

    expect([await attempt(person, 'a typo'), await attempt(person, PASSWORD)]).toEqual([
      'unauthenticated',
      'signed in',
    ]);
    const guesses = await Promise.all([1, 2, 3, 4].map(() => attempt(guessed, 'wrong')));
    expect(guesses.filter((code) => code === 'too_many_attempts')).toHaveLength(1);
    await stack.sql('DELETE FROM access.attempts');
  });

  it("is replaced, when lost, through an operator's link that works once", async () => {
    const { email, api: earlier } = await withPassword();
    const newLink = (address = email) => stack.host.cli(['admin', 'sign-in-link', '--email', address]);
    const stale = (await newLink()).stdout.split('#')[1];
    await expire('sign_in_codes', stale);
    await refused(nobody.redeemSignInLink({ code: stale }), 'link_invalid');

    const { stdout: link } = await newLink();
    const login = async (input) => (await computerOf().cli(['login', link, '--password-stdin'], { input })).exitCode;
    expect([await login('short'), await login('the next password'), await login('a third password')]).toEqual([
      5, 0, 3,
    ]);
    await nobody.signInWithPassword({ email, password: 'the next password' });
    await refused(nobody.signInWithPassword({ email, password: PASSWORD }), 'unauthenticated');
    await refused(earlier.getMe(), 'unauthenticated');
    expect(await newLink(newEmail())).toMatchObject({
      exitCode: 4,
      stdout: '',
      stderr: expect.stringContaining('Nobody here has the address'),
    });
  });

  it('connects a new machine with one command, whose daemon then needs no person', async () => {
    const person = await withPassword();
    const computer = computerOf();
    computer.profile.update({ server_url: undefined });
    expect(
      await computer.cli(
        ['setup', 'self-host', '--server-url', stack.url, '--email', person.email, '--password-stdin'],
        { input: PASSWORD },
      ),
    ).toMatchObject({ exitCode: 0 });
    await computer.untilRuntimeIs('online', person.api);
    expect(computer.runtime).toMatchObject({ owner_id: person.id, visibility: 'private' });

    const { items } = await person.api.listTokens();
    await person.api.revokeToken({ token_id: items.at(-1).id });
    expect((await computer.cli(['auth', 'status'])).exitCode).toBe(3);
    expect((await run(person.api, await stack.addAgent(computer, {}, person))).status).toBe('completed');
  });
});

describe('a personal token', () => {
  it('lasts 90 days, or 30, 365 or for ever', async () => {
    const browser = await inBrowser(owner);
    const lifetime = async (expires_in_days) =>
      daysUntil((await browser.createToken({ name: 'ci', expires_in_days })).expires_at);
    expect(await Promise.all([undefined, 30, 365, 0].map(lifetime))).toEqual([90, 30, 365, null]);
    await refused(lifetime(7), 'invalid_input');

    const { token } = await owner.api.createToken({ name: 'old' });
    await expire('tokens', token);
    await refused(stack.client(token).getMe(), 'unauthenticated');
  });

  it("is shown once, stored hashed, opens all its person's workspaces, and stops when revoked", async () => {
    const person = await stack.addPerson();
    const [computer, other] = [computerOf(person), computerOf()];
    const { token } = await computer.json('token', 'create', '--name', 'laptop', '--expires-in-days', '30');
    const { id } = await person.api.createWorkspace({ name: unique() });
    for (const workspace of ['main', id]) await stack.client(token, workspace).listAgents();
    await other.cli(['login', '--token'], { input: token });
    expect(await other.json('auth', 'status')).toMatchObject({ user_id: person.id });

    const kept = JSON.stringify([
      await computer.json('token', 'list'),
      await stack.sql(`SELECT *, encode(hash, 'escape') FROM access.tokens`),
    ]);
    expect(kept).toContain('laptop');
    expect(kept).not.toContain(token.slice(-20));

    await computer.json('token', 'revoke', 'laptop');
    await refused(stack.client(token).getMe(), 'unauthenticated');
  });
});

describe('what a token makes', () => {
  const approvedBy = async (api, session) => {
    const code = unique();
    await api.approveSignIn({ challenge: createHash('sha256').update(code).digest('hex') });
    return nobody.redeemSignInLink({ code, session });
  };

  it('ends no later than the token, by whatever way it is made', async () => {
    const { api, id, email, token } = await stack.addPerson('admin');
    for (const expires_in_days of [0, 365])
      await expect(api.createToken({ name: 'longer', expires_in_days })).rejects.toThrow('in the console');
    await stack.sql(`UPDATE access.tokens SET expires_at = now() + interval '2 days' WHERE user_id = $1`, [id]);

    await api.createToken({ name: 'by default' });
    await approvedBy(api, false);
    await approvedBy(api, true);
    const { invite_code } = await (await founder()).api.inviteMember({ email });
    await stack.client(token).acceptInvitation({ code: invite_code });
    const made = [
      ...(await api.listTokens()).items,
      await api.createJoinToken({ name: unique() }),
      await api.inviteMember({ email: newEmail() }),
    ];
    expect(made.map(({ expires_at }) => daysUntil(expires_at))).toEqual(Array(7).fill(2));
  });

  it('is revoked with the token, unless a browser made it', async () => {
    const person = await stack.addPerson('admin');
    const browser = await inBrowser(person);
    const leaked = await browser.createToken({ name: 'leaked', expires_in_days: 0 });
    const thief = stack.client(leaked.token, person.workspaceId);
    const child = await thief.createToken({ name: 'child', expires_in_days: 0 });
    const grandchild = await approvedBy(stack.client(child.token), false);
    const { token: join_token } = await thief.createJoinToken({ name: unique() });
    const { invite_code } = await thief.inviteMember({ email: newEmail() });
    const lasting = await browser.createJoinToken({ name: unique() });

    await browser.revokeToken({ token_id: leaked.id });
    await browser.signOut();

    for (const { token } of [child, grandchild]) await refused(stack.client(token).getMe(), 'unauthenticated');
    await refused(nobody.enrolCloudMachine({ join_token, daemon_id: unique(), name: 'Pod' }), 'unauthenticated');
    await refused(nobody.acceptInvitation({ code: invite_code }), 'link_invalid');
    expect((await person.api.listJoinTokens()).items).toContainEqual(
      expect.objectContaining({ id: lasting.id, expires_at: null }),
    );
  });

  it('is no join token that enrols after its end', async () => {
    const { token: join_token } = await owner.api.createJoinToken({ name: unique() });
    await expire('join_tokens', join_token);
    await expect(nobody.enrolCloudMachine({ join_token, daemon_id: unique(), name: 'Pod' })).rejects.toThrow('expired');
  });

  it('is no first password, except just after a sign-in', async () => {
    const person = await stack.addPerson();
    const browser = await inBrowser(person);
    const forScripts = stack.client((await browser.createToken({ name: 'ci' })).token);
    await refused(forScripts.setPassword({ password: PASSWORD }), 'forbidden');
    await stack.sql(`UPDATE access.tokens SET created_at = now() - interval '2 hours' WHERE user_id = $1`, [person.id]);
    await refused(person.api.setPassword({ password: PASSWORD }), 'forbidden');
    await browser.setPassword({ password: PASSWORD });
    expect(await person.api.getMe()).toMatchObject({ has_password: true });
  });
});

it('names each sign-in after its way and its device', async () => {
  const { api, email } = await withPassword();
  for (const device of ['Firefox on Linux', 'Firefox on Linux'])
    await nobody.signInWithPassword({ email, password: PASSWORD, device });
  await computerOf().cli(['login', '--email', email, '--password-stdin'], { input: PASSWORD });
  expect((await api.listTokens()).items.map(({ name }) => name)).toEqual([
    'Sign-in by invitation',
    'Sign-in by password from Firefox on Linux',
    'Sign-in by password from Firefox on Linux (2)',
    `Sign-in by password from the CLI on ${hostname()}`,
  ]);
});

it('shuts out a connected machine whose credential the database does not know, when an access service starts', async () => {
  const [kept, forgotten] = [await stack.startDaemon(), await stack.startDaemon()];
  await stack.sql('UPDATE access.machines SET public_key = NULL WHERE id = $1', [forgotten.runtime.machine_id]);
  const replica = await stack.startService('access');
  await forgotten.untilRuntimeIs('offline', owner.api);
  await replica.stop();
  expect((await run(owner.api, await stack.addAgent(kept))).status).toBe('completed');
});

describe('a secret that is shown once', () => {
  it.each([
    ['inviteMember', 'listInvitations', { email: 'new@example.com' }],
    ['createJoinToken', 'listJoinTokens', { name: 'pool' }],
  ])('is made by one of several %s calls with one idempotency key', async (create, list, input) => {
    const { api } = await founder();
    const calls = await Promise.allSettled([1, 2, 3].map(() => api[create]({ ...input, idempotency_key: 'once' })));

    expect(calls.flatMap(({ reason }) => reason?.code ?? [])).toEqual(['already_created', 'already_created']);
    expect((await api[list]()).items).toMatchObject([{ id: calls.find(({ value }) => value).value.id }]);
  });
});

describe('a way in that is being made while its credential is revoked', () => {
  /** The call is authenticated before the revocation commits, and reaches its lock after the revocation has it. */
  async function overtaken(revocation, call) {
    const revoker = new pg.Client(stack.servers.env.RETINUE_DATABASE_URL);
    await revoker.connect();
    await revoker.query(`BEGIN; ${revocation}`);
    const outcome = call().then(
      () => 'made',
      ({ code }) => code,
    );
    const waiters = () => stack.sql(`SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock'`);
    await Promise.race([outcome, until('the call to wait', async () => (await waiters()).length > 0)]);
    await revoker.query('COMMIT');
    await revoker.end();
    return outcome;
  }

  it.each([
    ['a machine', (api) => api.enrolMachine({ daemon_id: 'late', name: 'Late' })],
    ['a join token', (api) => api.createJoinToken({ name: 'Late' })],
    ['an invitation', (api) => api.inviteMember({ email: 'late@example.com', role: 'admin' })],
  ])('is refused: %s', async (_, make) => {
    const { id, api } = await stack.addPerson('admin');
    const asAtFirstSignIn = `DELETE FROM access.tokens WHERE user_id = '${id}';
      SELECT FROM access.members WHERE user_id = '${id}' FOR UPDATE`;
    expect(await overtaken(asAtFirstSignIn, () => make(api))).toBe('unauthenticated');
  });

  it('is refused: a cloud machine', async () => {
    const { id, token } = await owner.api.createJoinToken({ name: 'Pool' });
    const enrol = () => nobody.enrolCloudMachine({ join_token: token, daemon_id: 'late', name: 'Late' });
    expect(await overtaken(`DELETE FROM access.join_tokens WHERE id = '${id}'`, enrol)).toBe('unauthenticated');
  });
});
