import { allPages } from '@retinue/client';
import { ended, simulateMachine, until } from '@retinue/testing';
import { RemoteService } from '../broker/remote-service.js';
import { newEmail, PASSWORD, unique } from '../permissions/world.js';
import { founder, nobody, owner, refused, sharedWith, stack } from './set-up.js';

const HERS = 'the real password';

async function joined(inviter, email, password, role) {
  const { invite_code: code } = await inviter.api.inviteMember({ email, role });
  return stack.personFrom(await nobody.acceptInvitation({ code, password }));
}

const workspacesOf = async ({ api }) => (await api.listWorkspaces()).items.map(({ id }) => id);
const signedInAs = async (email, password) => (await nobody.signInWithPassword({ email, password })).user.id;
const linkFor = (email, ...flags) => stack.host.cli(['admin', 'sign-in-link', '--email', email, ...flags]);

async function useLink(email, password, ...flags) {
  const code = (await linkFor(email, ...flags)).stdout.split('#')[1];
  return stack.personFrom(await nobody.redeemSignInLink({ code, password }));
}

describe('an address that nobody has proved', () => {
  it('binds only in the workspace that invited it', async () => {
    const [email, elsewhere] = [newEmail(), await founder()];
    const impostor = await joined(elsewhere, email, PASSWORD);
    const { invite_code: code } = await owner.api.inviteMember({ email });
    expect(await nobody.previewInvitation({ code })).toMatchObject({ has_account: false });
    const real = stack.personFrom(await nobody.acceptInvitation({ code, password: HERS }));

    expect([await workspacesOf(real), await workspacesOf(impostor)]).toEqual([
      [owner.workspaceId],
      [elsewhere.workspaceId],
    ]);
    expect([await signedInAs(email, HERS), await signedInAs(email, PASSWORD)]).toEqual([real.id, impostor.id]);
    await refused(owner.api.inviteMember({ email }), 'already_member');

    expect((await linkFor(email)).stderr).toContain(`--member-of: main, ${elsewhere.slug}`);
    const link = (await linkFor(email, '--member-of', 'main')).stdout;
    expect((await nobody.redeemSignInLink({ code: link.split('#')[1] })).user.id).toBe(real.id);
  });

  it('keeps one account for someone who accepts again with their token or their password', async () => {
    const email = newEmail();
    const person = await joined(owner, email, PASSWORD);
    const { invite_code: code } = await (await founder()).api.inviteMember({ email });
    expect(await person.api.previewInvitation({ code })).toMatchObject({ has_account: true });
    await person.api.acceptInvitation({ code });
    expect((await joined(await founder(), email, PASSWORD)).id).toBe(person.id);
    expect(await workspacesOf(person)).toHaveLength(3);
  });

  it("gives one of its accounts no free guesses at another's password", async () => {
    const email = newEmail();
    await joined(owner, email, HERS);
    const impostor = await joined(await founder(), email);
    await refused(impostor.api.setPassword({ password: HERS }), 'invalid_input');
    await impostor.api.setPassword({ password: PASSWORD });
    const outcomes = await Promise.allSettled(Array.from({ length: 11 }, () => signedInAs(email, PASSWORD)));
    expect(outcomes.flatMap(({ reason }) => reason?.code ?? [])).toEqual(['too_many_attempts']);
  });
});

describe("the operator's link", () => {
  let service, shared;
  beforeAll(async () => {
    service = await RemoteService.start();
    const runtime = (await simulateMachine(stack, { claude: [] })).runtimes.claude;
    await owner.api.setRuntimeVisibility({ runtime_id: runtime.id, visibility: 'public' });
    shared = { runtime };
  });
  afterAll(() => service.stop());

  /** Returns a function that says how all that the account has set up stands now. */
  async function setUpBy(holder) {
    const { api } = holder;
    const local = await api.enrolMachine({ daemon_id: unique(), name: 'Laptop' });
    const { token: join_token } = await api.createJoinToken({ name: unique() });
    const cloud = await nobody.enrolCloudMachine({ join_token, daemon_id: unique(), name: 'Pod' });
    const { id: agent_id } = await stack.addAgent(shared, sharedWith(owner), holder);
    await api.connectIntegration({ agent_id, url: service.url, name: 'remote', token: service.newToken() });
    const { id: webhook_id } = await api.createWebhook({ url: `${service.origin}/hook`, events: ['skill.created'] });
    const task = await api.runAgent({ agent_id, prompt: 'Go.' });
    const state = async () => ({
      machines: (await allPages(owner.api.listMachines)).filter(({ id }) => [local.id, cloud.id].includes(id)).length,
      access: (await owner.api.getAgent({ agent_id })).permission_mode,
      integration: (await owner.api.listIntegrations({ agent_id })).items[0].status,
      webhook: (await owner.api.getWebhook({ webhook_id })).disabled_reason,
    });
    return { state, task };
  }

  it.each([
    ['with a new password', HERS],
    ['without a password', undefined],
  ])('hands the account over %s, and ends all that its earlier holder set up', async (_, password) => {
    const earlier = await joined(owner, newEmail(), PASSWORD, 'admin');
    const { state, task } = await setUpBy(earlier);
    const others = await owner.api.createWebhook({ url: `${service.origin}/hook`, events: ['skill.created'] });

    const real = await useLink(earlier.email, password);

    expect((await real.api.getMe()).id).toBe(earlier.id);
    await refused(signedInAs(earlier.email, PASSWORD), 'unauthenticated');
    await refused(earlier.api.getMe(), 'unauthenticated');
    expect(await ended(owner.api, task)).toMatchObject({
      status: 'cancelled',
      error: expect.stringContaining('credentials revoked'),
    });
    await until('the other services to follow', async () => {
      const { integration, webhook } = await state();
      return integration === 'lapsed' && webhook;
    });
    expect(await state()).toEqual({ machines: 0, access: 'private', integration: 'lapsed', webhook: 'handed_over' });
    expect(await owner.api.getWebhook({ webhook_id: others.id })).toMatchObject({ enabled: true });
  });

  it('ends only the tokens, and only with a new password, if the operator says that it is the same person', async () => {
    const person = await joined(owner, newEmail(), PASSWORD, 'admin');
    const { state } = await setUpBy(person);
    await useLink(person.email, undefined, '--same-person');
    expect([(await person.api.getMe()).id, await signedInAs(person.email, PASSWORD)]).toEqual([person.id, person.id]);
    await useLink(person.email, HERS, '--same-person');
    await refused(person.api.getMe(), 'unauthenticated');
    expect(await state()).toEqual({ machines: 2, access: 'public_to', integration: 'connected', webhook: null });
  });

  it('takes nothing from the first owner, whose address is proved', async () => {
    await useLink(owner.email);
    expect((await owner.api.getMe()).id).toBe(owner.id);
  });
});
