import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { allPages } from '@retinue/client';
import { eventSubject, newEvent } from '@retinue/contracts';
import { ended, processesNamed, reached, run, simulateMachine, start, until } from '@retinue/testing';
import { newEmail, SERVER, unique } from '../permissions/world.js';
import { computerOf, founder, nobody, owner, refused, sharedWith, stack } from './set-up.js';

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
      `SELECT table_schema || '.' || table_name AS name FROM information_schema.columns
       WHERE column_name = 'workspace_id' AND table_name NOT IN ('records', 'heads', 'feeds')`,
    );
    const rows = tables
      .map(({ name }) => `SELECT '${name}' AS name FROM ${name} WHERE workspace_id = $1`)
      .join(' UNION ');
    const left = () => stack.sql(rows, [workspaceId]);
    const isClosed = () => stack.sql('SELECT FROM notifier.feeds WHERE workspace_id = $1 AND is_closed', [workspaceId]);
    await until('its live stream to be closed', async () => (await isClosed()).length === 1);
    await until('its rows to go', async () => (await left()).length === 0);

    const lateNews = newEvent('agent.restored', { workspace_id: workspaceId }, { agent_id: agent.id, revision: 2 });
    const nats = await stack.nats();
    const { seq } = await nats.jetstream().publish(eventSubject(lateNews), JSON.stringify(lateNews));
    const { consumers } = await nats.jetstreamManager();
    const handled = async () => (await consumers.info('RETINUE_EVENTS', 'notifier_announce')).ack_floor.stream_seq;
    await until('the late news to be handled', async () => (await handled()) >= seq);
    expect(await left()).toEqual([]);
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

  it("has their run on someone else's machine stopped, and their agent there given a new owner", async () => {
    const [leaver, heir, guest] = [await stack.addPerson(), await stack.addPerson(), await stack.addPerson()];
    const machine = await stack.startDaemon();
    await owner.api.setRuntimeVisibility({ runtime_id: machine.runtime.id, visibility: 'public' });
    const agent = await stack.addAgent(machine, sharedWith(guest), leaver);
    const [agent_id, marker, started] = [agent.id, unique(), stack.standIns.milestone()];
    const task = await start(leaver.api, agent, { helper: marker }, started, { hang: true });
    await until('the run', () => started.isReached());
    await refused(owner.api.setAgentOwner({ agent_id, owner_id: heir.id }), 'forbidden');
    expect((await owner.api.getAgent({ agent_id })).can).not.toContain('change_owner');

    await owner.api.removeMember({ user_id: leaver.id });
    expect(await ended(owner.api, task)).toMatchObject({
      status: 'cancelled',
      error: 'The person who started it has left the workspace.',
    });
    await until('its processes to end', () => processesNamed(marker).length === 0);

    expect((await owner.api.getAgent({ agent_id })).can).toContain('change_owner');
    await refused(owner.api.setAgentOwner({ agent_id, owner_id: leaver.id }), 'member_not_found');
    expect(await computerOf(owner).json('agent', 'set-owner', agent.name, heir.email)).toMatchObject({
      owner_id: heir.id,
      permission_mode: 'private',
    });
    await refused(start(guest.api, agent), 'invocation_not_allowed');
    await heir.api.updateAgent({ agent_id, ...sharedWith(guest) });
    const guests = await run(guest.api, agent);
    await until('its new owner to see its runs', () => heir.api.getTask({ task_id: guests.id }).catch(() => false));
  });

  it('is named in the audit log, as is the subject of every record', async () => {
    const person = await founder();
    const { api } = person;
    const leaver = await stack.addPerson('member', person);
    const { runtimes } = await simulateMachine(stack, { claude: [] }, leaver);
    await leaver.api.setRuntimeVisibility({ runtime_id: runtimes.claude.id, visibility: 'public' });
    const agent = await stack.addAgent({ runtime: runtimes.claude }, sharedWith(person), leaver);
    const issue = await leaver.api.createIssue({ title: 'Named' });
    await api.updateIssue({ issue_id: issue.id, status: 'done' });
    await api.deleteIssue({ issue_id: issue.id });
    await api.setMemberRole({ user_id: leaver.id, role: 'admin' });
    await api.removeMember({ user_id: leaver.id });
    const records = await until('the last record', async () => {
      const all = await allPages(api.listAudit);
      return ['agent.archived', 'issue.deleted'].every((last) => all.some(({ action }) => action === last)) && all;
    });

    const who = `${leaver.email.split('@')[0]} (${leaver.email})`;
    const recordOf = (wanted) => records.find(({ action }) => action === wanted);
    for (const action of ['member.role_changed', 'member.removed'])
      expect(recordOf(action)).toMatchObject({ details: { email: leaver.email }, names: { [leaver.id]: who } });
    expect(recordOf('issue.updated').names[issue.id]).toBe('#1');
    expect(recordOf('runtime.visibility_changed').names).toEqual({
      [leaver.id]: who,
      [runtimes.claude.id]: runtimes.claude.name,
    });
    expect(recordOf('agent.archived').names).toEqual({ [agent.id]: agent.name });
    const { stdout } = await computerOf(person).cli(['audit', 'list', '--action', 'runtime.visibility_changed']);
    expect(stdout).toContain(leaver.email);
  });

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
