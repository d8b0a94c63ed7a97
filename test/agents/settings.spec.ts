import { randomUUID } from 'node:crypto';
import { allPages } from '@retinue/client';
import { refusal, start, until } from '@retinue/testing';
import pg from 'pg';
import { add, admin, api, member, PNG, runtime_id, SHARED, stack, starter } from './set-up.js';

describe('creating an agent', () => {
  it('needs a name and a runtime, and gives all else a default', async () => {
    expect(await api.createAgent({ name: '  Plain  ', runtime_id, max_concurrent_tasks: null })).toMatchObject({
      name: 'Plain',
      description: '',
      instructions: '',
      conversation_starters: [],
      avatar_url: expect.stringMatching(/^emoji:\p{Extended_Pictographic}$/u),
      owner_id: stack.owner.id,
      runtime_bound: true,
      runtime_mode: 'local',
      model: '',
      max_concurrent_tasks: 6,
      permission_mode: 'private',
      status: 'idle',
      skills: [],
      revision: 1,
      archived_at: null,
    });
    await expect(api.createAgent({})).rejects.toMatchObject({ errors: [{ field: 'name' }, { field: 'runtime_id' }] });
  });

  it.each([
    ['Straße', ' STRASSE '],
    ['Café', 'CAFE\u0301'],
    ['评审员 ΣΟΦΟΣ', '评审员 σοφος'],
  ])('takes %j, and then not %j, even once it is archived', async (name, twin) => {
    await api.archiveAgent({ agent_id: (await add({ name })).id });
    expect(await refusal(add({ name: twin }))).toBe('agent_name_taken');
    expect(await refusal(api.updateAgent({ agent_id: (await add()).id, name: twin }))).toBe('agent_name_taken');
  });

  it('counts lengths in code points', async () => {
    const longest = {
      name: '😀'.repeat(100),
      description: '😀'.repeat(255),
      conversation_starters: [starter('😀'.repeat(80), '😀'.repeat(4_000))],
    };
    expect(await add(longest)).toMatchObject(longest);
  });

  it.each([
    ['name', { name: ' \t' }],
    ['name', { name: '😀'.repeat(101) }],
    ['name', { name: 'nul\0' }],
    ['name', { name: '\u200b' }],
    ['name', { name: 'two\nlines' }],
    ['description', { description: 'x'.repeat(256) }],
    ['instructions', { instructions: 'x'.repeat(100_001) }],
    ['conversation_starters', { conversation_starters: Array(4).fill(starter()) }],
    ['conversation_starters.0.label', { conversation_starters: [starter(' ')] }],
    ['conversation_starters.0.prompt', { conversation_starters: [starter('Long', 'x'.repeat(4_001))] }],
    ['max_concurrent_tasks', { max_concurrent_tasks: 0 }],
    ['max_concurrent_tasks', { max_concurrent_tasks: 51 }],
    ['max_concurrent_tasks', { max_concurrent_tasks: 1.5 }],
    ['custom_args', { custom_args: [1] }],
    ['avatar_url', { avatar_url: 'https://example.com/a.png' }],
    ['avatar_url', { avatar_url: 'emoji:ab' }],
    ['skill_ids', { skill_ids: [randomUUID()] }],
    ['invocation_targets', { permission_mode: 'public_to' }],
    [
      'invocation_targets',
      { permission_mode: 'public_to', invocation_targets: [{ target_type: 'member', target_id: randomUUID() }] },
    ],
    ['custom_env', { custom_env: { A: 1 } }],
  ])('names %s when it is wrong, on creation and on update, and saves nothing (%#)', async (field, wrong) => {
    const name = randomUUID();
    expect(await refusal(add({ name, ...wrong }))).toBe(field);
    const agent = await add({ name });
    expect(await refusal(api.updateAgent({ agent_id: agent.id, model: 'opus', ...wrong }))).toBe(field);
    expect(await api.getAgent({ agent_id: agent.id })).toEqual(agent);
  });

  const orphans = async () =>
    stack.sql(
      `SELECT agent_id FROM access.grants UNION SELECT agent_id FROM mcp_registry.agent_servers EXCEPT SELECT id FROM agent_config.agents`,
    );
  const withServer = { mcp_config: { mcpServers: { docs: { command: 'docs' } } } };

  it('makes one agent of twenty concurrent creations under one name', async () => {
    const results = await Promise.all(
      Array.from({ length: 20 }, () => refusal(add({ name: 'Contested', ...withServer }))),
    );

    expect(results.filter((result) => result === 'accepted')).toHaveLength(1);
    expect(results.filter((result) => result === 'agent_name_taken')).toHaveLength(19);
    await until("the losers' parts to be swept", async () => (await orphans()).length === 0);
  });

  it('makes one agent of concurrent calls with one idempotency key', async () => {
    const agents = await Promise.all(
      Array.from({ length: 8 }, () => add({ name: 'Repeated', idempotency_key: 'once', ...withServer })),
    );
    expect(agents).toEqual(Array(8).fill(agents[0]));
  });

  it.each([
    ['mcp-registry', withServer],
    ['mcp-registry', {}],
    ['access', withServer],
  ])('leaves nothing, and keeps the name free, when %s is down (%#)', async (service, fields) => {
    const name = randomUUID();
    await stack.processes[service].stop();
    expect(await refusal(add({ name, ...fields }))).toBe('unavailable');
    await stack.startService(service);

    expect((await api.listAgents({ ref: name })).items).toEqual([]);
    await until('its parts to be swept', async () => (await orphans()).length === 0);
    expect(await add({ name })).toMatchObject({ name, mcp_config_redacted: false });
  });
});

describe('Access', () => {
  it('lets the owner and those chosen run an agent, and no admin by role', async () => {
    const [chosen, other] = [await stack.addPerson(), await stack.addPerson()];
    const { id: agent_id } = await add({}, member);
    const mayRun = () =>
      Promise.all(
        [member, chosen, other, admin].map(
          async ({ api: theirs }) => (await refusal(start(theirs, { id: agent_id }))) === 'accepted',
        ),
      );
    const maySee = () =>
      Promise.all(
        [member, chosen, other, admin].map(async ({ api: theirs }) =>
          (await allPages(theirs.listAgents)).some(({ id }) => id === agent_id),
        ),
      );
    expect([await mayRun(), await maySee()]).toEqual([
      [true, false, false, false],
      [true, false, false, true],
    ]);

    await member.api.updateAgent({
      agent_id,
      permission_mode: 'public_to',
      invocation_targets: [{ target_type: 'member', target_id: chosen.id }],
    });
    expect([await mayRun(), await maySee()]).toEqual([
      [true, true, false, false],
      [true, true, false, true],
    ]);

    expect(await member.api.updateAgent({ agent_id, ...SHARED })).toMatchObject({ visibility: 'workspace' });
    expect(await mayRun()).toEqual([true, true, true, true]);
  });

  it('is changed by the owner alone, though an admin may send it back unchanged', async () => {
    const { id: agent_id, permission_mode, invocation_targets } = await add(SHARED, member);

    expect(await refusal(admin.api.updateAgent({ agent_id, name: 'Taken over', permission_mode: 'private' }))).toBe(
      'forbidden',
    );
    expect(await admin.api.updateAgent({ agent_id, model: 'opus', permission_mode, invocation_targets })).toMatchObject(
      { model: 'opus', revision: 2 },
    );
    expect(await add({ name: 'Taken over' })).toMatchObject({ revision: 1 });
  });

  it("answers for another workspace's runtime and skill as if they did not exist", async () => {
    const outsider = await stack.addOutsider();
    const theirs = await outsider.api.createSkill({ name: 'theirs' });
    expect(await refusal(add({}, outsider))).toBe('runtime_not_found');
    expect(await refusal(add({ skill_ids: [theirs.id] }))).toBe('skill_ids');
  });
});

it('changes nothing, and above all shares nothing, while a service that the update needs is down', async () => {
  const agent = await add({ mcp_config: { mcpServers: { docs: { command: 'docs' } } } });
  await stack.processes['mcp-registry'].stop();
  const updates = [{ ...SHARED, mcp_config: null }, { instructions: 'Changed.' }];
  const outcomes = await Promise.all(
    updates.map((changes) => refusal(api.updateAgent({ agent_id: agent.id, ...changes }))),
  );
  await stack.startService('mcp-registry');

  expect(outcomes).toEqual(['unavailable', 'unavailable']);
  expect(await api.getAgent({ agent_id: agent.id })).toEqual(agent);
  expect(await api.updateAgent({ agent_id: agent.id, ...updates[0] })).toMatchObject({
    visibility: 'workspace',
    mcp_config_redacted: false,
  });
});

describe('an update that other services have a part in', () => {
  const sharedWith = (...people) => ({
    permission_mode: 'public_to',
    invocation_targets: people.map(({ id }) => ({ target_type: 'member', target_id: id })),
  });
  const serverNamed = (name) => ({ mcp_config: { mcpServers: { [name]: { command: name } } } });
  let blocker;
  afterEach(() => blocker?.end());

  /** Starts to share an agent with someone else and to replace its server, and holds that up at the server. */
  async function stalledUpdate() {
    const { id: agent_id } = await add({ ...sharedWith(admin), ...serverNamed('old') });
    blocker = new pg.Client(stack.servers.env.RETINUE_DATABASE_URL);
    await blocker.connect();
    await blocker.query('BEGIN');
    await blocker.query('SELECT FROM mcp_registry.agent_servers WHERE agent_id = $1 FOR UPDATE', [agent_id]);
    const updating = api
      .updateAgent({ agent_id, ...sharedWith(member), ...serverNamed('new') })
      .catch((error) => error);
    const waiting = 'SELECT pid FROM pg_stat_activity WHERE $1 = ANY(pg_blocking_pids(pid))';
    const { pid } = await until('the write to wait', async () => (await stack.sql(waiting, [blocker.processID]))[0]);
    return { agent_id, updating, pid };
  }

  it('leaves the row unlocked while it waits for them, and still goes before a later change', async () => {
    const { agent_id, updating } = await stalledUpdate();
    const lock = 'SELECT FROM agent_config.agents WHERE id = $1 FOR UPDATE NOWAIT';
    expect(await stack.sql(lock, [agent_id])).toHaveLength(1);
    const later = refusal(api.updateAgent({ agent_id, instructions: 'Later.', base_revision: 1 }));
    expect(await api.getAgent({ agent_id })).toMatchObject({ invocation_targets: [], revision: 1 });
    await blocker.query('ROLLBACK');

    expect(await updating).toMatchObject({ ...sharedWith(member), revision: 2 });
    expect(await later).toBe('revision_stale');
  });

  it('shares the old server with nobody new if it fails half way', async () => {
    const { agent_id, updating, pid } = await stalledUpdate();
    await stack.sql('SELECT pg_cancel_backend($1)', [pid]);

    expect(await updating).toBeInstanceOf(Error);
    expect(await api.getAgent({ agent_id })).toMatchObject({ invocation_targets: [], revision: 1 });
    expect(await api.unlockOwnServers({ agent_id })).toMatchObject(serverNamed('old'));
  });

  it('tells them nothing if its name is taken', async () => {
    const [agent, other] = [await add(), await add()];
    const update = { agent_id: agent.id, name: other.name, ...SHARED, ...serverNamed('new') };
    expect(await refusal(api.updateAgent(update))).toBe('agent_name_taken');
    expect(await api.getAgent({ agent_id: agent.id })).toEqual(agent);
  });

  it('waits out the lease of a replica that died', async () => {
    const { id: agent_id } = await add();
    await stack.sql(
      "UPDATE agent_config.agents SET lease_id = id, lease_expires_at = now() + interval '300 ms' WHERE id = $1",
      [agent_id],
    );
    expect(await api.updateAgent({ agent_id, ...SHARED })).toMatchObject({ visibility: 'workspace', revision: 2 });
  });
});

describe('variables', () => {
  it('are set by admins only, also at creation, and counted without their names', async () => {
    expect(await refusal(add({ custom_env: { TELLING_NAME: 'value' } }, member))).toBe('forbidden');
    const agent = await add({ custom_env: { TELLING_NAME: 'value', EMPTY: '' } });

    expect(agent).toMatchObject({ has_custom_env: true, custom_env_key_count: 2 });
    expect(JSON.stringify([agent, await api.listAgents({ ref: agent.id })])).not.toContain('TELLING_NAME');
  });

  it('may have **** as a value from the start', async () => {
    const { id: agent_id } = await add({ custom_env: { MASK: '****' } });
    expect((await api.getAgentEnv({ agent_id })).custom_env).toEqual({ MASK: '****' });
  });

  it('are replaced as a whole, keeping those given as ****', async () => {
    const { id: agent_id } = await add({ custom_env: { KEPT: 'one', DROPPED: 'two' } });
    await api.setAgentEnv({ agent_id, custom_env: { KEPT: '****', NEW: '****', ADDED: 'three' } });
    expect((await api.getAgentEnv({ agent_id })).custom_env).toEqual({ KEPT: 'one', NEW: '****', ADDED: 'three' });

    await api.setAgentEnv({ agent_id, custom_env: {} });
    expect(await api.getAgent({ agent_id })).toMatchObject({ has_custom_env: false, revision: 3 });
  });

  it.each(['PATH', 'home', 'Retinue_Token', 'MULTICA_X', 'tmpdir', 'CODEX_HOME', 'CLAUDE_CONFIG_DIR'])(
    'cannot include %s',
    async (name) => {
      await expect(add({ custom_env: { [name]: 'x' } })).rejects.toMatchObject({
        code: 'invalid_input',
        message: expect.stringContaining(name),
      });
    },
  );
});

describe('an avatar', () => {
  it('is an emoji, or an image that is served with its own type', async () => {
    const { id: agent_id } = await add({ avatar_url: 'emoji:👩🏽‍💻' });
    const { avatar_url } = await api.setAgentAvatar({ agent_id, content: PNG.toString('base64') });
    const response = await fetch(stack.url + avatar_url, { headers: { authorization: `Bearer ${member.token}` } });

    expect([response.headers.get('content-type'), Buffer.from(await response.arrayBuffer())]).toEqual([
      'image/png',
      PNG,
    ]);
    expect(await api.updateAgent({ agent_id, avatar_url })).toMatchObject({ revision: 2 });
    for (const content of [Buffer.from('<svg onload="alert(1)"/>'), Buffer.concat([PNG], 5 * 2 ** 20 + 1)]) {
      expect(await refusal(api.setAgentAvatar({ agent_id, content: content.toString('base64') }))).toBe('content');
    }
  });
});
