import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { allPages } from '@retinue/client';
import { ended, reached, refusal, run, sharedStack, simulateMachine, start, until } from '@retinue/testing';

let stack, api, machine, admin, member, simulated;

const model = (id, thinking_levels = [], service_tiers = []) => ({ id, label: id, thinking_levels, service_tiers });
const runtimeById = async (id) => (await allPages(api.listRuntimes)).find((runtime) => runtime.id === id);

beforeAll(async () => {
  stack = await sharedStack();
  api = stack.owner.api;
  machine = await stack.startDaemon({ env: { RETINUE_DAEMON_HEARTBEAT_INTERVAL: '500ms' } });
  [admin, member] = [await stack.addPerson('admin'), await stack.addPerson()];
  const codex = [model('gpt-5', ['low', 'high'], ['priority']), model('house-model', ['low'])];
  simulated = await simulateMachine(stack, { codex, gemini: [], qwenpaw: [], pi: [], dsh: [] });
});
afterAll(() => stack?.stop());

describe("an agent's settings and its tool", () => {
  const on = (tool, fields) => stack.addAgent({ runtime: simulated.runtimes[tool] }, fields);
  const move = ({ id }, tool, fields) =>
    api.updateAgent({ agent_id: id, runtime_id: simulated.runtimes[tool].id, ...fields });

  it('reach the tool item by item with no shell, and blank ones pass nothing', async () => {
    const custom_args = ['--max-turns', '3', '$(touch pwned) two words; *'];
    const argsOf = async (fields) =>
      JSON.parse((await run(api, await stack.addAgent(machine, fields), { show: 'args' })).outputs[0]);

    expect((await argsOf({ custom_args, model: 'opus', thinking_level: 'max' })).slice(-7)).toEqual([
      '--model',
      'opus',
      '--effort',
      'max',
      ...custom_args,
    ]);
    expect((await argsOf({})).slice(-2)).toEqual(['--permission-mode', 'bypassPermissions']);
    expect(stack.logs()).not.toContain('pwned');
  });

  it('refuse an argument that the tool would exit at, and say which it takes', async () => {
    await expect(on('codex', { custom_args: ['--sandbox', 'read-only'] })).rejects.toMatchObject({
      code: 'invalid_input',
      message: expect.stringMatching(/holds --sandbox, which Codex refuses.*It takes only -c, --config/),
    });
    const agent = await stack.addAgent(machine, { custom_args: ['--max-turns', '3'] });
    await expect(move(agent, 'codex')).rejects.toMatchObject({ message: expect.stringContaining('--max-turns') });
  });

  it('refuse a reserved argument by name on creation, on editing and on moving, unless it is cleared with the move', async () => {
    const named = (flag) => ({ code: 'invalid_input', message: expect.stringContaining(`holds ${flag},`) });
    await expect(stack.addAgent(machine, { custom_args: ['--permission-mode', 'dontAsk'] })).rejects.toMatchObject(
      named('--permission-mode'),
    );
    const agent = await stack.addAgent(machine, { custom_args: ['--yolo'] });
    await expect(api.updateAgent({ agent_id: agent.id, custom_args: ['--resume=abc'] })).rejects.toMatchObject(
      named('--resume'),
    );
    await expect(move(agent, 'gemini')).rejects.toMatchObject(named('--yolo'));

    expect(await move(agent, 'gemini', { custom_args: [] })).toMatchObject({
      custom_args: [],
      runtime_id: simulated.runtimes.gemini.id,
    });
  });

  it('take a thinking level and tier only where the tool, and then the model, has them', async () => {
    expect(await refusal(stack.addAgent(machine, { thinking_level: 'ultra' }))).toBe('thinking_level');
    expect(await refusal(stack.addAgent(machine, { service_tier: 'priority' }))).toBe('service_tier');
    expect(await refusal(on('gemini', { thinking_level: 'low' }))).toBe('thinking_level');

    await api.listRuntimeModels({ runtime_id: simulated.runtimes.codex.id });
    expect(await refusal(on('codex', { model: 'gpt-5', thinking_level: 'high', service_tier: 'priority' }))).toBe(
      'accepted',
    );
    expect(await refusal(on('codex', { model: 'house-model', thinking_level: 'high' }))).toBe('thinking_level');
    expect(await refusal(on('codex', { model: 'house-model', service_tier: 'priority' }))).toBe('service_tier');
    expect(await refusal(on('codex', { model: 'not-listed', thinking_level: 'ultra' }))).toBe('accepted');
  });

  it("block a move until an unsuitable level is cleared, and drop only a model that is known to be the old tool's", async () => {
    const agent = await stack.addAgent(machine, { model: 'claude-opus-5', thinking_level: 'max' });
    expect(await refusal(move(agent, 'gemini'))).toBe('thinking_level');
    expect(await move(agent, 'gemini', { thinking_level: '' })).toMatchObject({ model: '' });

    expect(await move(await on('codex', { model: 'house-model' }), 'gemini')).toMatchObject({ model: '' });
    expect(await move(await stack.addAgent(machine, { model: 'provider/some-model' }), 'dsh')).toMatchObject({
      model: 'provider/some-model',
    });
  });

  it('have no model where the tool manages its own', async () => {
    expect(await api.listRuntimeModels({ runtime_id: simulated.runtimes.qwenpaw.id })).toEqual({
      managed_by_runtime: true,
      models: [],
    });
    expect(await refusal(on('qwenpaw', { model: 'any' }))).toBe('model');
  });

  it('have no MCP servers where the tool takes none, even if some are saved', async () => {
    const mcp_config = { mcpServers: { docs: { command: 'docs' } } };
    expect(await refusal(on('pi', { mcp_config }))).toBe('mcp_config');
    const agent = await move(await stack.addAgent(machine, { mcp_config }), 'pi');
    const agent_id = agent.id;

    expect(await refusal(api.setOwnServer({ agent_id, name: 'more', config: { command: 'more' } }))).toBe('agent_id');
    expect(await api.getEffectiveServers({ agent_id })).toEqual({ supported: false, items: [] });
    await start(api, agent);
    expect(await until('the dispatch', () => simulated.dispatches[0])).toMatchObject({ agent_id, mcp_servers: null });
  });
});

describe('a runtime', () => {
  it("takes other people's agents, by any route, only while it is public; and holds their work when it no longer is", async () => {
    const [laptop, own] = [await stack.startDaemon({ owner: member }), await stack.startDaemon({ owner: admin })];
    const runtime_id = laptop.runtime.id;
    const show = (visibility) => member.api.setRuntimeVisibility({ runtime_id, visibility });
    await show('public');
    const [stays, left, archived] = await Promise.all([1, 2, 3].map(() => stack.addAgent(laptop, {}, admin)));
    await admin.api.updateAgent({ agent_id: left.id, runtime_id: own.runtime.id });
    await admin.api.archiveAgent({ agent_id: archived.id });
    await show('private');

    const routes = [
      stack.addAgent(laptop, {}, admin),
      admin.api.updateAgent({ agent_id: left.id, runtime_id }),
      admin.api.copyAgent({ agent_id: stays.id }),
      admin.api.rollBackAgent({ agent_id: left.id, revision: 1 }),
      admin.api.restoreAgent({ agent_id: archived.id }),
    ];
    expect(await Promise.all(routes.map(refusal))).toEqual(Array(5).fill('runtime_private'));
    await expect(routes[4]).rejects.toThrow("only that runtime's owner can restore the agent there");
    expect((await own.cli(['agent', 'archive', left.id])).stderr).toBe('');
    expect((await own.cli(['agent', 'archive', archived.id])).stderr).toContain(
      'first move the agent to another runtime',
    );
    expect(await refusal(admin.api.setRuntimeVisibility({ runtime_id, visibility: 'public' }))).toBe('forbidden');

    const held = await start(admin.api, stays);
    await run(member.api, await stack.addAgent(laptop, {}, member));
    expect(await admin.api.getTask({ task_id: held.id })).toMatchObject({
      status: 'queued',
      wait_reason: 'runtime_private',
    });
    await show('public');
    expect(await ended(admin.api, held)).toMatchObject({ status: 'completed' });
  });

  it("is renamed alone or with its machine's others", async () => {
    const { codex, gemini } = simulated.runtimes;
    expect(await admin.api.renameRuntime({ runtime_id: codex.id, name: 'Build box' })).toMatchObject({
      name: 'Codex (simulated)',
      custom_name: 'Build box',
    });
    expect((await runtimeById(gemini.id)).custom_name).toBeNull();
    await api.renameRuntime({ runtime_id: codex.id, name: 'Shelf', machine: true });
    expect((await runtimeById(gemini.id)).custom_name).toBe('Shelf');
  });

  it('is not deleted while agents use it, unless that cascades: they then stay, without a runtime or their tasks', async () => {
    const laptop = await stack.startDaemon();
    const runtime_id = laptop.runtime.id;
    const agent = await stack.addAgent(laptop, { max_concurrent_tasks: 1, instructions: 'Kept.' });
    const tasks = [await start(api, agent, { hang: true }), await start(api, agent)];
    await reached(api, tasks[0], 'running');
    expect(await refusal(api.deleteRuntime({ runtime_id }))).toBe('runtime_in_use');

    await api.deleteRuntime({ runtime_id, cascade: true });
    for (const { id } of tasks) expect(await api.getTask({ task_id: id })).toMatchObject({ status: 'cancelled' });
    expect(await api.updateAgent({ agent_id: agent.id, description: 'Editable.' })).toMatchObject({
      runtime_id: '',
      runtime_bound: false,
      instructions: 'Kept.',
    });
    expect(await refusal(start(api, agent))).toBe('agent_unbound');

    await api.updateAgent({ agent_id: agent.id, runtime_id: machine.runtime.id });
    expect(await api.rollBackAgent({ agent_id: agent.id, revision: 1 })).toMatchObject({
      runtime_id: machine.runtime.id,
      description: '',
    });
    expect(await run(api, agent)).toMatchObject({ status: 'completed' });
  });

  it('stays deleted when its daemon restarts, and comes back only when it is restored', async () => {
    const laptop = await stack.startDaemon({ owner: member, env: { RETINUE_DAEMON_HEARTBEAT_INTERVAL: '500ms' } });
    const { id: runtime_id, machine_id } = laptop.runtime;
    const ofLaptop = async (list) => (await allPages(list)).filter((runtime) => runtime.machine_id === machine_id);
    const bootId = async () =>
      (await stack.sql('SELECT boot_id FROM run_scheduler.machines WHERE id = $1', [machine_id]))[0].boot_id;
    await member.api.setRuntimeVisibility({ runtime_id, visibility: 'public' });
    await member.api.deleteRuntime({ runtime_id });

    const earlierBoot = await bootId();
    await laptop.daemon.stop();
    await laptop.startDaemon();
    await until('the daemon to register', async () => (await bootId()) !== earlierBoot);
    expect(await ofLaptop(api.listRuntimes)).toEqual([]);
    expect(await ofLaptop((await stack.addPerson()).api.listDeletedRuntimes)).toEqual([]);
    expect((await laptop.cli(['runtime', 'list', '--deleted', '--output', 'json'])).json()).toMatchObject([
      { id: runtime_id },
    ]);

    await laptop.cli(['runtime', 'restore', 'claude']);
    expect(await member.api.restoreRuntime({ runtime_id })).toMatchObject({ id: runtime_id, visibility: 'private' });
    await until('it to be online', async () => (await runtimeById(runtime_id)).status === 'online');
    expect(await run(member.api, await stack.addAgent(laptop, {}, member))).toMatchObject({ status: 'completed' });
    expect(await ofLaptop(api.listDeletedRuntimes)).toEqual([]);

    await member.api.deleteRuntime({ runtime_id, cascade: true });
    await member.api.revokeMachine({ machine_id });
    await until('it to be forgotten', async () => (await ofLaptop(api.listDeletedRuntimes)).length === 0);
  });

  it('is removed after a week offline, unless it has agents, which stay editable', async () => {
    const { runtimes } = await simulateMachine(stack, { codex: [], gemini: [] });
    const agent = await stack.addAgent({ runtime: runtimes.codex });
    await stack.sql(
      `UPDATE run_scheduler.runtimes SET offline_since = now() - interval '8 days' WHERE machine_id = $1`,
      [runtimes.codex.machine_id],
    );

    await until('the unused runtime to go', async () => !(await runtimeById(runtimes.gemini.id)));
    expect(await api.updateAgent({ agent_id: agent.id, model: 'gpt-5' })).toMatchObject({
      runtime_id: runtimes.codex.id,
      status: 'offline',
    });
  });

  it('sums its usage and activity', async () => {
    const laptop = await stack.startDaemon();
    const agent = await stack.addAgent(laptop, { model: 'opus' });
    await Promise.all([run(api, agent), run(api, agent)]);
    const sum = (items, field) => items.reduce((total, item) => total + item[field], 0);

    const { items } = await api.getRuntimeUsage({ runtime_id: laptop.runtime.id });
    expect([items[0].model, sum(items, 'input_tokens'), sum(items, 'output_tokens')]).toEqual(['opus', 20, 4]);
    expect(sum((await api.getRuntimeActivity({ runtime_id: laptop.runtime.id })).items, 'count')).toBe(2);
  });
});

describe('a custom profile', () => {
  it("is probed and offered only once the machine's owner allows it, and again after its command changes", async () => {
    const probed = stack.standIns.milestone();
    const wrapper = join(stack.standIns.directory, 'wrapper');
    const script = `#!/bin/sh\n: > ${probed.touch}\ncase "$*" in *--version|*--help) exit;; esac\nexec ${stack.standIns.tool} "$@"\n`;
    writeFileSync(wrapper, script, { mode: 0o755 });
    const profile = await admin.api.createProfile({
      display_name: 'Wrapped',
      protocol_family: 'claude',
      command_name: `wrapper --team 'a b' --resume x`,
    });
    const offered = async (status) =>
      (await allPages(api.listRuntimes)).find(
        (runtime) => runtime.profile_id === profile.id && runtime.status === status,
      );
    expect(profile).toMatchObject({ command_name: 'wrapper', fixed_args: ['--team', 'a b'] });

    await machine.cli(['runtime', 'profile', 'set-path', 'Wrapped', '--path', wrapper]);
    await machine.daemon.stop();
    await machine.startDaemon();
    await machine.untilRuntimeIs('online', api);
    expect([probed.isReached(), await offered('online')]).toEqual([false, undefined]);

    expect((await machine.cli(['runtime', 'profile', 'allow', 'Wrapped'])).stderr).toContain('wrapper --team "a b"');
    const runtime = await until('the profile to be offered', () => offered('online'));
    const agent = await stack.addAgent({ runtime }, { custom_args: ['--last'] });
    const args = JSON.parse((await run(api, agent, { show: 'args' })).outputs[0]);
    expect([runtime.name.split(' ')[0], ...args.slice(0, 3), args.at(-1)]).toEqual([
      'Wrapped',
      '--team',
      'a b',
      '--disallowedTools',
      '--last',
    ]);

    await admin.api.updateProfile({ profile_id: profile.id, command_name: 'wrapper --other' });
    const waiting = await start(api, agent, { show: 'args' });
    const { last_seen_at } = await runtimeById(runtime.id);
    await until('a heartbeat', async () => (await runtimeById(runtime.id)).last_seen_at !== last_seen_at);
    expect(await api.getTask({ task_id: waiting.id })).toMatchObject({ wait_reason: 'runtime_offline' });

    await machine.cli(['runtime', 'profile', 'allow', 'Wrapped']);
    expect(await ended(api, waiting)).toMatchObject({ status: 'completed' });
  });
});
