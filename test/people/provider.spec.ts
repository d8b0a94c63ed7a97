import { createHash } from 'node:crypto';
import { outcome, ownPort, script, simulateMachine, Stack, until } from '@retinue/testing';
import { ConsoleBrowser } from '@retinue/testing/browser';
import { PASSWORD, unique } from '../permissions/world.js';
import { CLIENT, IdentityProvider } from './identity-provider.js';

let stack, provider, owner, nobody, whileDown;

beforeAll(async () => {
  provider = new IdentityProvider(await ownPort());
  stack = await Stack.start({
    env: {
      RETINUE_OIDC_ISSUER: provider.issuer,
      RETINUE_OIDC_CLIENT_ID: CLIENT.id,
      RETINUE_OIDC_CLIENT_SECRET: CLIENT.secret,
      RETINUE_OIDC_NAME: 'Example ID',
      RETINUE_OIDC_EXTRA_SCOPES: 'groups',
      RETINUE_OIDC_ALLOWED_DOMAINS: 'example.com, Staff.Example.com, localhost',
      RETINUE_OIDC_ROLES:
        'group:leads=main:admin; group:developers=main:member; domain:staff.example.com=main:member; group:founders=lab:owner',
    },
  });
  ({ owner } = stack);
  nobody = stack.client();
  whileDown = await nobody.startProviderSignIn().catch((error) => error);
  await provider.start(`${stack.url}/sign-in/callback`);
});
afterAll(() => Promise.all([stack?.stop(), provider.stop()]));

async function answerFor(user) {
  const { url, verifier } = await nobody.startProviderSignIn();
  return { verifier, query: await provider.visit(url, user) };
}
const signInAs = async (user) => stack.personFrom(await nobody.finishProviderSignIn(await answerFor(user)));
const refused = (call, code, words = '') =>
  expect(call).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
const rolesOf = async ({ api }) =>
  Object.fromEntries((await api.listWorkspaces()).items.map(({ slug, role }) => [slug, role]));
const rolesAfter = async (user, groups) => rolesOf(await signInAs(Object.assign(user, { groups })));
const recordOf = (action, { id }) =>
  until(`a record of ${action}`, async () =>
    (await owner.api.listAudit({ action })).items.find(({ details }) => details.user_id === id),
  );

it('boots while the provider is down, says so, and signs people in once it is up', async () => {
  expect(whileDown).toMatchObject({
    code: 'unavailable',
    message: expect.stringContaining('Example ID could not be reached'),
  });
  const user = provider.addUser({ email: `${unique()}@Staff.example.com`, name: 'A member' });
  const person = await signInAs(user);
  expect(await person.api.getMe()).toMatchObject({
    email: user.email.toLowerCase(),
    name: 'A member',
    has_password: false,
  });
  expect(await rolesOf(person)).toEqual({ main: 'member' });
  expect(await recordOf('member.joined', person)).toMatchObject({ actor_type: 'system' });
  expect(await recordOf('member.signed_in', person)).toMatchObject({
    actor_id: person.id,
    details: { issuer: provider.issuer },
  });
});

describe('who gets in', () => {
  it.each([
    ['whom only the provider knows', { groups: ['others'] }, 'has no access here'],
    [
      'of another domain, whatever their groups',
      { email: 'lead@notexample.com', groups: ['leads'] },
      'cannot sign in here',
    ],
    ['whose address is not verified', { email_verified: false, groups: ['leads'] }, 'no verified email'],
    ['whose rule names no workspace that exists', { groups: ['founders'] }, 'has no access here'],
  ])('not someone %s, who leaves no account', async (_, claims, words) => {
    const user = provider.addUser(claims);
    await refused(signInAs(user), 'sign_in_refused', words);
    expect(await stack.sql('SELECT FROM access.users WHERE email = $1', [user.email])).toEqual([]);
  });

  it("someone who is invited, which spends the invitation's code", async () => {
    const user = provider.addUser();
    const { invite_code: code } = await owner.api.inviteMember({ email: user.email, role: 'admin' });
    expect(await rolesOf(await signInAs(user))).toEqual({ main: 'admin' });
    await refused(nobody.acceptInvitation({ code }), 'link_invalid');
  });

  it('the same person under a new address, but not a new person under an old one until the operator unlinks it', async () => {
    const user = provider.addUser({ groups: ['developers'] });
    const { id } = await signInAs(user);
    const email = (user.email = `${unique()}@example.com`);
    expect(await signInAs(user)).toMatchObject({ id, email });

    const successor = provider.addUser({ email, groups: ['developers'] });
    await refused(signInAs(successor), 'sign_in_refused', 'linked to another');
    expect(await stack.host.cli(['admin', 'unlink', email])).toMatchObject({ exitCode: 0 });
    expect(await signInAs(successor)).toMatchObject({ id });
    expect(await recordOf('member.identity_unlinked', { id })).toMatchObject({ actor_type: 'system' });
  });
});

describe('an account that exists already', () => {
  it('is out of reach of an unverified address', async () => {
    const person = await stack.addPerson();
    await refused(signInAs(provider.addUser({ email: person.email, email_verified: undefined })), 'sign_in_refused');
    expect(await rolesOf(person)).toEqual({ main: 'member' });
  });

  it('loses every credential that its inviter could have made, once', async () => {
    const { id, email, api } = await stack.addPerson('admin');
    await api.setPassword({ password: PASSWORD });
    const { token } = await api.createToken({ name: 'kept' });
    await api.approveSignIn({ challenge: createHash('sha256').update('approved').digest('hex') });
    const machine = await api.enrolMachine({ daemon_id: unique(), name: 'Laptop' });
    const { token: join_token } = await api.createJoinToken({ name: unique() });
    const { invite_code } = await api.inviteMember({ email: `${unique()}@example.com` });

    const user = provider.addUser({ email });
    const person = await signInAs(user);
    expect(person.id).toBe(id);
    await refused(api.getMe(), 'unauthenticated');
    await refused(stack.client(token).getMe(), 'unauthenticated');
    await refused(nobody.signInWithPassword({ email, password: PASSWORD }), 'unauthenticated');
    await refused(nobody.redeemSignInLink({ code: 'approved' }), 'link_invalid');
    await refused(nobody.acceptInvitation({ code: invite_code }), 'link_invalid');
    await refused(nobody.enrolCloudMachine({ join_token, daemon_id: unique(), name: 'Cloud' }), 'unauthenticated');
    expect(await stack.sql('SELECT public_key FROM access.machines WHERE id = $1', [machine.id])).toEqual([
      { public_key: null },
    ]);
    expect((await recordOf('member.identity_linked', person)).details).toMatchObject({
      subject: user.sub,
      credentials_revoked: true,
    });

    await signInAs(user);
    expect(await rolesOf(person)).toEqual({ main: 'admin' });
  });

  it("loses the tasks that it had started on other people's machines", async () => {
    const { email, api } = await stack.addPerson();
    const { id: agent_id } = await stack.addAgent(await stack.startDaemon(), {
      permission_mode: 'public_to',
      invocation_targets: [{ target_type: 'workspace' }],
    });
    const task = await api.runAgent({ agent_id, prompt: script({ hang: true }) });
    await signInAs(provider.addUser({ email }));
    expect(await outcome(owner.api, task)).toMatchObject({
      status: 'cancelled',
      error: expect.stringContaining('credentials revoked'),
    });
  });

  it('keeps no token that was being made at that moment', async () => {
    const { email, api } = await stack.addPerson();
    const answer = await answerFor(provider.addUser({ email }));
    const mintUntilRefused = async () => {
      while (await api.createToken({ name: 'raced' }).catch(() => false));
    };
    const [signedIn] = await Promise.all([
      nobody.finishProviderSignIn(answer),
      ...Array.from({ length: 4 }, mintUntilRefused),
    ]);
    expect((await stack.personFrom(signedIn).api.listTokens()).items.map(({ name }) => name)).toEqual([
      'Sign-in by provider',
    ]);
  });

  it("keeps its agents' Access only if it is linked from a browser that is signed in to it", async () => {
    const accessAfterLinking = async (clientOf) => {
      const person = await stack.addPerson();
      const { runtimes } = await simulateMachine(stack, { claude: [] }, person);
      const { id: agent_id } = await stack.addAgent(
        { runtime: runtimes.claude },
        { permission_mode: 'public_to', invocation_targets: [{ target_type: 'workspace' }] },
        person,
      );
      await clientOf(person).finishProviderSignIn(await answerFor(provider.addUser({ email: person.email })));
      await refused(person.api.getMe(), 'unauthenticated');
      return (await owner.api.getAgent({ agent_id })).visibility;
    };
    expect(await accessAfterLinking(() => nobody)).toBe('private');
    expect(await accessAfterLinking(({ api }) => api)).toBe('workspace');
  });

  it('is the one in the oldest workspace where two have the address, which is then proved', async () => {
    const email = `${unique()}@example.com`;
    const outsider = await stack.addOutsider();
    const joinAs = async ({ api }) =>
      nobody.acceptInvitation({ code: (await api.inviteMember({ email })).invite_code });
    const [impostor, real] = [await joinAs(outsider), await joinAs(owner)];

    const person = await signInAs(provider.addUser({ email }));
    expect(await person.api.getMe()).toMatchObject({ id: real.user.id, email_proved: true });
    expect(await rolesOf(person)).toEqual({ main: 'member' });
    expect(await stack.personFrom(impostor).api.getMe()).toMatchObject({ email_proved: false });
    await refused(joinAs(await stack.addOutsider()), 'unauthenticated', 'already has an account');
  });

  it('keeps its credentials if the operator made it', async () => {
    expect(await signInAs(provider.addUser({ email: owner.email }))).toMatchObject({ id: owner.id });
    expect(await rolesOf(owner)).toMatchObject({ main: 'owner' });
  });
});

describe('roles', () => {
  it('follow groups up, down and out', async () => {
    const user = provider.addUser();
    expect(await rolesAfter(user, ['developers'])).toEqual({ main: 'member' });
    expect(await rolesAfter(user, ['developers', 'leads'])).toEqual({ main: 'admin' });
    expect(await rolesAfter(user, ['developers'])).toEqual({ main: 'member' });
    expect(await rolesAfter(user, undefined)).toEqual({});
  });

  it('never fall below what an invitation or an admin gave', async () => {
    const { id: user_id, email } = await stack.addPerson();
    const user = provider.addUser({ email });
    expect(await rolesAfter(user, ['leads'])).toEqual({ main: 'admin' });
    expect(await rolesAfter(user, [])).toEqual({ main: 'member' });
    await owner.api.setMemberRole({ user_id, role: 'admin' });
    expect(await rolesAfter(user, ['developers'])).toEqual({ main: 'admin' });
  });

  it('keep the role of an invitation that a rule overtakes', async () => {
    const { email } = await stack.addOutsider();
    await owner.api.inviteMember({ email, role: 'admin' });
    expect(await rolesAfter(provider.addUser({ email }), ['developers'])).toMatchObject({ main: 'admin' });
  });

  it('leave the last owner until there is another, and do not revive a deleted workspace', async () => {
    const { id: workspace_id } = await owner.api.createWorkspace({ name: 'Lab' });
    const [first, second] = [provider.addUser(), provider.addUser({ groups: ['founders'] })];
    await rolesAfter(first, ['founders']);
    await owner.api.removeMember({ workspace_id, user_id: owner.id });
    expect(await rolesAfter(first, [])).toEqual({ lab: 'owner' });
    const successor = await signInAs(second);
    expect(await rolesAfter(first, [])).toEqual({});
    await successor.api.deleteWorkspace({ confirm: 'lab' });
    expect(await rolesAfter(second, ['founders'])).toEqual({});
  });
});

describe("the provider's answer", () => {
  const member = () => provider.addUser({ groups: ['developers'] });

  it('works once, and only with the verifier of the browser that asked', async () => {
    const [mine, theirs] = [await answerFor(member()), await answerFor(member())];
    await refused(
      nobody.finishProviderSignIn({ ...mine, query: theirs.query }),
      'sign_in_refused',
      'not started in this browser',
    );
    const swapped = new URLSearchParams(mine.query);
    swapped.set('code', new URLSearchParams(theirs.query).get('code'));
    await refused(nobody.finishProviderSignIn({ ...mine, query: String(swapped) }), 'sign_in_refused', 'invalid_grant');
    expect(await nobody.finishProviderSignIn(mine)).toMatchObject({ workspace_id: owner.workspaceId });
    await refused(nobody.finishProviderSignIn(mine), 'sign_in_refused', 'invalid_grant');
  });

  it('is refused if it has another nonce, with neither token nor secret in the log', async () => {
    const { url, verifier } = await nobody.startProviderSignIn();
    const query = await provider.visit(url.replace(/nonce=[\w-]+/, 'nonce=other'), member());
    await refused(nobody.finishProviderSignIn({ verifier, query }), 'unavailable', 'was not valid');
    await until('the reason to be logged', () => stack.logs().includes('nonce'));
    expect([CLIENT.secret, verifier, 'eyJhbGciOiJSUzI1N'].filter((secret) => stack.logs().includes(secret))).toEqual(
      [],
    );
  });

  it('says that the person declined', async () => {
    await expect(signInAs(undefined)).rejects.toThrow('Example ID refused the sign-in (access_denied)');
  });
});

describe('with passwords switched off', () => {
  let earlier, browser;
  beforeAll(async () => {
    earlier = await answerFor(provider.addUser({ groups: ['leads'] }));
    await stack.processes.standalone.stop();
    await stack.up({ RETINUE_OIDC_ALLOW_PASSWORDS: 'false' });
    browser = await ConsoleBrowser.start(stack);
  });
  afterAll(() => browser?.stop());

  it('finishes a sign-in that another process began', async () => {
    expect(await rolesOf(stack.personFrom(await nobody.finishProviderSignIn(earlier)))).toEqual({ main: 'admin' });
  });

  it("takes no password and no bare invitation, but still the operator's link", async () => {
    const { invite_code } = await owner.api.inviteMember({ email: `${unique()}@example.com` });
    const code = (await stack.host.cli(['admin', 'sign-in-link'])).stdout.split('#')[1];
    await refused(nobody.signInWithPassword({ email: owner.email, password: PASSWORD }), 'sign_in_method_off');
    await refused(owner.api.setPassword({ password: PASSWORD }), 'sign_in_method_off');
    await refused(nobody.acceptInvitation({ code: invite_code }), 'sign_in_method_off');
    await refused(nobody.redeemSignInLink({ code, password: PASSWORD }), 'sign_in_method_off');
    expect((await nobody.redeemSignInLink({ code })).user.id).toBe(owner.id);
  });

  it('signs in "retinue login" through the console, after a first attempt is declined', async () => {
    const user = provider.addUser({ groups: ['developers'] });
    const computer = stack.addMachine({ owner: {} });
    const login = computer.launch(['login']);
    try {
      await login.prints(/\/cli#[0-9a-f]{64}/);
      const page = await browser.open(undefined, /\/cli#\w+/.exec(login.output)[0]);
      const click = (name) => page.getByRole('button', { name }).click();
      await click('Continue with Example ID');
      await click('Log in');
      await page.getByText('access_denied').waitFor();
      await click('Start again');
      await page.getByRole('button', { name: 'Continue with Example ID' }).waitFor();
      expect(await page.getByLabel('Password').count()).toBe(0);
      await click('Continue with Example ID');
      await page.getByLabel('User').fill(user.sub);
      await click('Log in');
      await click('Approve');
      await login.prints(new RegExp(`Signed in to .* as ${user.email}`));
      expect(browser.faults).toEqual([]);
    } finally {
      await login.stop();
    }
  });
});
