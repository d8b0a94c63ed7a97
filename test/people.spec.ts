import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { allPages } from '@retinue/client';
import { ended, processesNamed, reached, run, Stack, start, until } from '@retinue/testing';
import { newEmail, PASSWORD, SERVER, unique } from './permissions/world.js';

const DAY_MS = 86_400_000;

let stack, owner, nobody;

beforeAll(async () => {
  stack = await Stack.start();
  ({ owner } = stack);
  nobody = stack.client();
});
afterAll(() => stack?.stop());

const refused = (call, code) => expect(call).rejects.toMatchObject({ code });
const daysUntil = (time) => time && Math.round((Date.parse(time) - Date.now()) / DAY_MS);
const expire = (table, secret) =>
  stack.sql(`UPDATE access.${table} SET expires_at = now() WHERE hash = $1`, [
    createHash('sha256').update(secret).digest(),
  ]);
const sharedWith = (...people) => ({
  permission_mode: 'public_to',
  invocation_targets: people.map(({ id }) => ({ target_type: 'member', target_id: id })),
});

/** A computer where this person is signed in, or nobody is. `json` runs a command that must succeed. */
function computerOf(person = {}, env = {}) {
  const computer = stack.addMachine({ owner: person, env });
  computer.json = async (...args) => {
    const result = await computer.cli([...args, '--output', 'json']);
    expect(result).toMatchObject({ exitCode: 0 });
    return result.json();
  };
  return computer;
}

/** The first owner, as the only member of a new workspace. */
async function founder() {
  const { id, slug } = await owner.api.createWorkspace({ name: unique() });
  return { ...owner, workspaceId: id, slug, api: stack.client(owner.token, id) };
}

async function withPassword() {
  const person = await stack.addPerson();
  await person.api.setPassword({ password: PASSWORD });
  return person;
}

describe('a workspace', () => {
  it('is created, switched to and changed, and its slug is unique and permanent', async () => {
    const person = await stack.addPerson();
    const computer = computerOf(person);
    const created = await computer.json('workspace', 'create', '--name', 'Équipe Rouge');
    expect(created).toMatchObject({ slug: 'equipe-rouge', issue_prefix: 'EQU', role: 'owner' });
    await computer.cli(['workspace', 'switch', 'equipe-rouge']);

    expect(await computer.json('workspace', 'update', '--name', 'Blue', '--issue-prefix', 'B2')).toMatchObject({
      id: created.id,
      name: 'Blue',
      slug: 'equipe-rouge',
      issue_prefix: 'B2',
    });
    expect((await computer.json('workspace', 'list')).map(({ slug, role }) => [slug, role])).toEqual([
      ['main', 'member'],
      ['equipe-rouge', 'owner'],
    ]);
    await refused(owner.api.createWorkspace({ name: 'Other', slug: 'equipe-rouge' }), 'workspace_slug_taken');
    await refused(person.api.updateWorkspace({ workspace_id: created.id, slug: 'blue' }), 'invalid_input');
    expect((await owner.api.createWorkspace({ name: '开发组' })).slug).toMatch(/^[a-z0-9-]+$/);
  });

  it.each([
    { slug: 'Upper' },
    { slug: 'two words' },
    { slug: '' },
    { issue_prefix: 'low' },
    { issue_prefix: 'ELEVENCHARS' },
    { name: ' ' },
  ])('is refused with %j', async (fields) => {
    await expect(owner.api.createWorkspace({ name: 'Valid', ...fields })).rejects.toMatchObject({
      errors: [{ field: Object.keys(fields)[0] }],
    });
  });

  it('keeps its last owner, also when two step down at once', async () => {
    const first = await founder();
    await refused(first.api.removeMember({ user_id: first.id }), 'last_owner');
    await refused(first.api.setMemberRole({ user_id: first.id, role: 'admin' }), 'last_owner');

    const second = await stack.addPerson('member', first);
    expect(await computerOf(first).json('workspace', 'member', 'set-role', second.email, 'owner')).toMatchObject({
      role: 'owner',
    });
    const attempts = await Promise.allSettled(
      [first, second].map(({ api, id }) => api.setMemberRole({ user_id: id, role: 'member' })),
    );
    expect(attempts.flatMap(({ reason }) => reason?.code ?? [])).toEqual(['last_owner']);
  });

  it('takes the role, and the codes issued with it, from a demoted admin at once', async () => {
    const admin = await stack.addPerson('admin');
    const { invite_code } = await admin.api.inviteMember({ email: newEmail(), role: 'admin' });
    const cloud = {
      join_token: (await admin.api.createJoinToken({ name: 'pool' })).token,
      daemon_id: unique(),
      name: 'pod',
    };
    const { id: machine_id } = await nobody.enrolCloudMachine(cloud);
    expect(await owner.api.setMemberRole({ user_id: admin.id, role: 'member' })).toMatchObject({ role: 'member' });

    await refused(admin.api.listAudit(), 'forbidden');
    await refused(nobody.acceptInvitation({ code: invite_code }), 'link_invalid');
    await refused(nobody.enrolCloudMachine(cloud), 'unauthenticated');
    await refused(admin.api.revokeMachine({ machine_id }), 'forbidden');
  });

  it('is deleted with all that it holds, its runs stop, and its slug stays taken', async () => {
    const person = await founder();
    const { api, workspaceId, slug } = person;
    const machine = await stack.startDaemon({ owner: person });
    const content = `Known only to ${slug}.`;
    const skill = await api.createSkill({ name: 'review', content });
    const agent = await stack.addAgent(
      machine,
      { skill_ids: [skill.id], mcp_config: { mcpServers: { docs: SERVER } } },
      person,
    );
    await api.addMcpServer({ name: 'docs', config: SERVER });
    const { invite_code } = await api.inviteMember({ email: newEmail() });
    const started = stack.standIns.milestone();
    await start(api, agent, { helper: slug }, started, { hang: true });
    await until('the run', () => started.isReached());
    expect(processesNamed(slug)).not.toEqual([]);

    await refused(api.deleteWorkspace({ confirm: 'main' }), 'invalid_input');
    expect((await computerOf(owner).cli(['workspace', 'delete', slug])).exitCode).not.toBe(0);
    await computerOf(owner).json('workspace', 'delete', slug, '--yes');

    await refused(api.listAgents(), 'workspace_not_found');
    await refused(nobody.acceptInvitation({ code: invite_code }), 'link_invalid');
    await refused(owner.api.createWorkspace({ name: 'Again', slug }), 'workspace_slug_taken');
    await until('its run to stop', () => processesNamed(slug).length === 0);
    const tables = await stack.sql(
      `SELECT table_schema || '.' || table_name AS name FROM information_schema.columns WHERE column_name = 'workspace_id' AND table_schema <> 'audit'`,
    );
    const rows = tables.map(({ name }) => `SELECT FROM ${name} WHERE workspace_id = $1`).join(' UNION ALL ');
    await until('its rows to go', async () => (await stack.sql(rows, [workspaceId])).length === 0);
  });
});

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

  it('never opens or changes an account that exists', async () => {
    const [invited, inviter] = [await withPassword(), await stack.addOutsider()];
    const { invite_code: code } = await inviter.api.inviteMember({ email: invited.email.toUpperCase() });
    const acceptance = { code, name: 'Renamed', password: 'another long password' };
    for (const api of [nobody, inviter.api]) await refused(api.acceptInvitation(acceptance), 'unauthenticated');

    const { user, workspace_id } = await invited.api.acceptInvitation(acceptance);
    expect([user, workspace_id]).toEqual([await invited.api.getMe(), inviter.workspaceId]);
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
    await nobody.signInWithPassword({ email: other.email, password: PASSWORD });

    await stack.sql(`UPDATE access.attempts SET since = since - interval '15 minutes'`);
    expect((await nobody.signInWithPassword({ email, password: PASSWORD })).user.email).toBe(email);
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
    const lifetime = async (expires_in_days) =>
      daysUntil((await owner.api.createToken({ name: 'ci', expires_in_days })).expires_at);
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

describe('someone who goes', () => {
  it.each(['leaves', 'is removed'])(
    '%s: their runtimes, the agents and tasks on those, and their Access go too',
    async (how) => {
      const [leaver, stayer] = [await stack.addPerson(), await stack.addPerson()];
      const [theirs, kept] = await Promise.all([leaver, stayer].map((person) => stack.startDaemon({ owner: person })));
      await leaver.api.setRuntimeVisibility({ runtime_id: theirs.runtime.id, visibility: 'public' });
      const lodger = await stack.addAgent(theirs, { max_concurrent_tasks: 1 }, stayer);
      const own = await stack.addAgent(theirs, {}, leaver);
      const shared = await stack.addAgent(kept, { ...sharedWith(leaver, owner), max_concurrent_tasks: 1 }, stayer);
      const gate = stack.standIns.gate();
      const running = await reached(stayer.api, await start(stayer.api, lodger, { hang: true }), 'running');
      const queued = await start(stayer.api, lodger);
      const unrelated = await reached(stayer.api, await start(stayer.api, shared, gate), 'running');
      const granted = await start(leaver.api, shared);

      await computerOf(how === 'leaves' ? leaver : owner).json('workspace', 'member', 'remove', leaver.email, '--yes');
      await refused(leaver.api.listAgents(), 'workspace_not_found');
      gate.open();

      await theirs.untilRuntimeIs('offline', owner.api);
      for (const task of [running, queued]) expect((await ended(stayer.api, task)).status).toBe('cancelled');
      for (const { id } of [lodger, own])
        await until('archiving', async () => (await owner.api.getAgent({ agent_id: id })).archived_at);
      expect((await ended(stayer.api, unrelated)).status).toBe('completed');
      expect(await ended(stayer.api, granted)).toMatchObject({ dispatched_at: null });
      expect((await allPages(owner.api.listMachines)).map(({ owner_id }) => owner_id)).not.toContain(leaver.id);

      await leaver.api.acceptInvitation({ code: (await owner.api.inviteMember({ email: leaver.email })).invite_code });
      await refused(start(leaver.api, shared), 'invocation_not_allowed');
      expect(await stayer.api.getAgent({ agent_id: shared.id })).toMatchObject({
        ...sharedWith(owner),
        archived_at: null,
      });
    },
  );

  it('keeps no Access, invitation, join token or machine that was made at the same moment', async () => {
    const person = await founder();
    const { api } = person;
    const { id: agent_id } = await stack.addAgent(await stack.startDaemon({ owner: person }), {}, person);
    for (let round = 0; round < 30; round++) {
      const leaver = await stack.addPerson('admin', person);
      // Every other removal starts a call later, to meet each of the others midway.
      const headStart = round % 2 ? api.listMembers() : Promise.resolve();
      await Promise.allSettled([
        headStart.then(() => api.removeMember({ user_id: leaver.id })),
        api.updateAgent({ agent_id, ...sharedWith(leaver) }),
        leaver.api.inviteMember({ email: newEmail() }),
        leaver.api.createJoinToken({ name: 'late' }),
        leaver.api.enrolMachine({ daemon_id: 'late', name: 'late' }),
      ]);

      expect((await api.getAgent({ agent_id })).invocation_targets).toEqual([]);
      expect([await api.listInvitations(), await api.listJoinTokens()]).toEqual([{ items: [] }, { items: [] }]);
      expect((await api.listMachines()).items).toMatchObject([{ owner_id: person.id }]);
    }
  });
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

describe('a cloud runtime', () => {
  it("is public, offers none of its machine's MCP servers, hides its join token, and outlives it", async () => {
    const [admin, member] = [await stack.addPerson('admin'), await stack.addPerson()];
    const terminal = computerOf(admin);
    const { token, id } = await terminal.json('machine', 'join-token', 'create', '--name', 'pool');
    const config = join(stack.standIns.directory, 'cloud');
    mkdirSync(config);
    writeFileSync(join(config, '.claude.json'), JSON.stringify({ mcpServers: { inherited: SERVER } }));
    const env = { RETINUE_JOIN_TOKEN: token, CLAUDE_CONFIG_DIR: config };
    const pod = computerOf({}, env);
    await pod.startDaemon();
    await pod.untilRuntimeIs('online', member.api);
    expect(pod.runtime).toMatchObject({ runtime_mode: 'cloud', visibility: 'public' });
    await refused(
      admin.api.setRuntimeVisibility({ runtime_id: pod.runtime.id, visibility: 'private' }),
      'invalid_input',
    );

    const agent = await stack.addAgent(pod, { mcp_config: { mcpServers: { own: SERVER } } }, member);
    expect((await member.api.getEffectiveServers({ agent_id: agent.id })).items).toMatchObject([{ name: 'own' }]);
    const holdersOf = (name) => ({ shell: `grep -al '${name}=' /proc/[0-9]*/environ 2>/dev/null | grep -c .` });
    const { outputs } = await run(
      member.api,
      agent,
      { show: 'mcp' },
      { show: 'env' },
      holdersOf('RETINUE_JOIN_TOKEN'),
      holdersOf('RETINUE_TASK_ID'),
    );
    expect(Object.keys(JSON.parse(JSON.parse(outputs[0])).mcpServers)).toEqual(['own']);
    expect(JSON.parse(outputs[1])).not.toHaveProperty('RETINUE_JOIN_TOKEN');
    expect(outputs.slice(2).map((count) => Number(count) > 0)).toEqual([false, true]);
    await refused(stack.client(token, 'main').listAgents(), 'unauthenticated');

    expect(JSON.stringify(await terminal.json('machine', 'join-token', 'list'))).not.toContain(token);
    await terminal.json('machine', 'join-token', 'revoke', id);
    expect((await computerOf({}, env).cli(['daemon', 'start'])).exitCode).toBe(3);
    expect((await run(member.api, agent)).status).toBe('completed');

    expect(await terminal.json('machine', 'list')).toContainEqual(
      expect.objectContaining({ id: pod.runtime.machine_id, mode: 'cloud' }),
    );
    await terminal.json('machine', 'revoke', pod.runtime.machine_id);
    await pod.untilRuntimeIs('offline', member.api);
  });
});
