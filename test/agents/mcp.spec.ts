import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { allPages } from '@retinue/client';
import { refusal, run, sharedStack } from '@retinue/testing';

let stack, api, machine;

const stdio = (command) => ({ command });
const addToLibrary = (name = randomUUID()) => api.addMcpServer({ name, config: stdio(`library-${name}`) });
const inLibrary = async ({ id }) => (await allPages(api.listMcpServers)).find((server) => server.id === id);

/** The command of each server that the tool was given, or null if it was left to its own configuration. */
async function givenTo(agent) {
  const file = JSON.parse((await run(api, agent, { show: 'mcp' })).outputs[0]);
  return (
    file &&
    Object.fromEntries(Object.entries(JSON.parse(file).mcpServers).map(([name, { command }]) => [name, command]))
  );
}

beforeAll(async () => {
  stack = await sharedStack();
  api = stack.owner.api;
  const CLAUDE_CONFIG_DIR = stack.standIns.directory;
  const mcpServers = {
    both: stdio('machine-both'),
    off: stdio('machine-off'),
    local: { command: 'machine-local', env: { KEY: 'machine-secret' } },
    asleep: { url: 'http://127.0.0.1:1', disabled: true },
  };
  writeFileSync(join(CLAUDE_CONFIG_DIR, '.claude.json'), JSON.stringify({ mcpServers }));
  machine = await stack.startDaemon({ env: { CLAUDE_CONFIG_DIR } });
});
afterAll(() => stack?.stop());

const MACHINE_OWN = { both: 'machine-both', off: 'machine-off', local: 'machine-local' };

describe("an agent's servers", () => {
  it("leave the tool's own configuration alone until it has any, and are then merged with it", async () => {
    const agent = await stack.addAgent(machine);
    expect(await givenTo(agent)).toBeNull();
    expect(await api.updateAgent({ agent_id: agent.id, mcp_config: { mcpServers: {} } })).toMatchObject({
      mcp_config: null,
      mcp_config_redacted: true,
    });
    expect(await givenTo(agent)).toEqual(MACHINE_OWN);
    await api.updateAgent({ agent_id: agent.id, mcp_config: null });
    expect(await givenTo(agent)).toBeNull();
  });

  it("come in three groups, where the agent's own wins, then the workspace's unless it is off", async () => {
    const agent = await stack.addAgent(machine, { mcp_config: { mcpServers: { both: stdio('own-both') } } });
    const agent_id = agent.id;
    const [both, off, local] = [await addToLibrary('both'), await addToLibrary('off'), await addToLibrary('local')];
    for (const { id } of [both, off, local]) await api.assignServer({ agent_id, server_id: id });
    await api.switchAssignment({ agent_id, server_id: off.id, enabled: false });
    const uplink = [];
    const nats = await stack.nats();
    nats.subscribe('machine.>', { callback: (_, message) => uplink.push(message.string()) });
    await nats.flush();

    const { items } = await api.getEffectiveServers({ agent_id });
    expect(items.map((server) => Object.values(server).join(' '))).toEqual([
      'both stdio agent true false',
      'both stdio workspace true true',
      'local stdio workspace true false',
      'off stdio workspace false false',
      'both stdio runtime true true',
      'off stdio runtime true false',
      'local stdio runtime true true',
      'asleep http runtime false false',
    ]);
    await nats.flush();
    expect(uplink.join()).toContain('asleep');
    expect(uplink.join()).not.toMatch(/machine-(both|local|secret)|127\.0\.0\.1/);
    expect(await givenTo(agent)).toEqual({ both: 'own-both', off: 'machine-off', local: 'library-local' });
    expect((await machine.cli(['agent', 'mcp', 'effective', agent_id])).stdout).toMatch(
      /workspace library +true +Overridden\n[^]*from runtime +true +Overridden by Retinue/,
    );
  });

  it("show without the machine's own while it is offline", async () => {
    const laptop = await stack.startDaemon();
    const agent = await stack.addAgent(laptop, { mcp_config: { mcpServers: { own: stdio('own') } } });
    await laptop.daemon.stop();
    await laptop.untilRuntimeIs('offline', api);

    expect(await api.getEffectiveServers({ agent_id: agent.id })).toMatchObject({
      items: [{ name: 'own' }],
      runtime_problem: expect.stringContaining('offline'),
    });
  });

  it('are set and removed one by one, by a manager who cannot read them, and concurrent changes all stay', async () => {
    const member = await stack.addPerson();
    await api.setRuntimeVisibility({ runtime_id: machine.runtime.id, visibility: 'public' });
    const { id: agent_id } = await stack.addAgent(machine, {}, member);
    const remote = { type: 'http', url: 'https://mcp.example.com/mcp', headers: { Authorization: 'Bearer token' } };
    await Promise.all(['a', 'b', 'c', 'd'].map((name) => member.api.setOwnServer({ agent_id, name, config: remote })));
    await member.api.setOwnServer({ agent_id, name: 'a', config: { command: ['npx', 'docs'] } });

    expect((await member.api.unsetOwnServer({ agent_id, name: 'b' })).items).toHaveLength(3);
    expect(await refusal(member.api.unlockOwnServers({ agent_id }))).toBe('forbidden');
    expect((await api.unlockOwnServers({ agent_id })).mcp_config).toEqual({
      mcpServers: { a: { type: 'stdio', command: 'npx', args: ['docs'] }, c: remote, d: remote },
    });
  });

  it("are read from another tool's file, and refused when they are not servers", async () => {
    const agent = await stack.addAgent(machine, { mcp_config: '\uFEFF[mcp_servers.wiki]\r\ncommand = "wiki"\r\n' });
    expect(await givenTo(agent)).toEqual({ ...MACHINE_OWN, wiki: 'wiki' });
    for (const mcp_config of [[], 3, { mcpServers: { empty: {} } }])
      expect(await refusal(stack.addAgent(machine, { mcp_config }))).toMatch(/^mcp_config/);
  });
});

describe('a library server', () => {
  it('starts with no agent, counts those it has, and keeps them when renamed or replaced', async () => {
    const server = await addToLibrary('tracker');
    const agents = [await stack.addAgent(machine), await stack.addAgent(machine)];
    expect([server.agent_count, await givenTo(agents[0])]).toEqual([0, null]);
    expect(await refusal(addToLibrary('tracker'))).toBe('mcp_server_name_taken');
    for (const { id } of agents) await api.assignServer({ agent_id: id, server_id: server.id });

    expect(await api.updateMcpServer({ server_id: server.id, name: 'issues' })).toMatchObject({
      name: 'issues',
      agent_count: 2,
    });
    expect(await givenTo(agents[0])).toEqual({ ...MACHINE_OWN, issues: 'library-tracker' });
    await api.updateMcpServer({ server_id: server.id, config: stdio('replaced') });
    expect(await givenTo(agents[1])).toEqual({ ...MACHINE_OWN, issues: 'replaced' });

    await api.unassignServer({ agent_id: agents[0].id, server_id: server.id });
    expect(Object.keys(await inLibrary(server)).toSorted()).toEqual([
      'agent_count',
      'created_at',
      'delivery',
      'holds_credentials',
      'id',
      'machine_reason',
      'name',
      'needs_approval',
      'open_to_all',
      'transport',
      'updated_at',
      'workspace_id',
    ]);
    expect((await inLibrary(server)).agent_count).toBe(1);
  });

  it('leaves every agent when it is deleted', async () => {
    const [server, agent] = [await addToLibrary(), await stack.addAgent(machine)];
    await api.assignServer({ agent_id: agent.id, server_id: server.id });
    await api.removeMcpServer({ server_id: server.id });

    expect([(await api.listAssignedServers({ agent_id: agent.id })).items, await givenTo(agent)]).toEqual([[], null]);
  });

  it('is imported with the rest of its file, where one bad server costs no other', async () => {
    await addToLibrary('taken');
    const config =
      '{ "servers": { // from an editor\n "good": {"url": "https://mcp.example.com"}, "taken": {"command": "x"}, "bad": {"url": "https://<host>/mcp"}, } }';

    expect(await api.importMcpServers({ config })).toMatchObject({
      imported: [{ name: 'good', transport: 'http' }],
      skipped: [{ name: 'bad' }, { name: 'taken' }],
    });
  });
});
