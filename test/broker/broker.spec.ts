import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer, request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { authenticateRun, listBrokeredTools } from '@retinue/contracts';
import { outcome, refusal, ScriptedModel, simulateMachine, Stack, until } from '@retinue/testing';
import { slow } from '../tiers.js';
import { RemoteService, signInAt } from './remote-service.js';
import { audited, clientOf, closed, connectByOAuth, dispatched, post, statusOf } from './set-up.js';

let stack, api, service, model, simulated;

beforeAll(async () => {
  const env = { RETINUE_FETCH_ALLOWED_NETWORKS: '127.0.0.1' };
  [stack, service, model] = await Promise.all([Stack.start({ env }), RemoteService.start(), ScriptedModel.start()]);
  api = stack.owner.api;
  // It ends no run, so it needs room for them all.
  [simulated] = await Promise.all([
    simulateMachine(stack, { claude: [] }, stack.owner, 100),
    stack.startService('mcp-registry'),
  ]);
});
afterAll(() => Promise.all([stack?.stop(), service?.stop(), model?.stop()]));

const newAgent = (owner = stack.owner, machine = simulated) =>
  stack.addAgent({ runtime: machine.runtimes.claude }, {}, owner);
const runOf = (agent) => dispatched(stack, simulated, api, agent);
const statusesOf = async ({ id }) => (await api.listIntegrations({ agent_id: id })).items.map(({ status }) => status);
const bearer = (token = service.newToken()) => ({ Authorization: `Bearer ${token}` });

/** A run whose agent has this library server. */
async function runWith(config) {
  const [agent, server] = [await newAgent(), await api.addMcpServer({ name: randomUUID(), config })];
  await api.assignServer({ agent_id: agent.id, server_id: server.id });
  const run = await runOf(agent);
  return { agent, server, run, given: run.servers[server.name] };
}

const everyFileIn = (directory) =>
  readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1'))
    .join();

slow.describe('the real Claude Code', () => {
  it('calls an OAuth server across a refresh, keeps its sessions while warm, and never holds a credential', async () => {
    const machine = await stack.startDaemon({ model });
    const agent = await stack.addAgent(machine);
    await connectByOAuth(api, agent, service.url);
    const config = { type: 'sse', url: `${service.origin}/sse`, headers: bearer() };
    await api.assignServer({ agent_id: agent.id, server_id: (await api.addMcpServer({ name: 'legacy', config })).id });
    const nats = await stack.nats();
    let traffic = '';
    for (const subject of ['dispatch.>', 'machine.>'])
      nats.subscribe(subject, { callback: (_, message) => (traffic += message.string()) });
    await nats.flush();
    const turn = async (...steps) => {
      model.script([...steps, { say: 'Done.' }]);
      return outcome(api, await api.runAgent({ agent_id: agent.id, prompt: 'Count.', conversation: 'one' }));
    };
    const [remote, legacy] = ['remote', 'legacy'].map((name) => ({
      call: `mcp__${name}__count`,
      input: { note: 'argument-marker' },
    }));
    const dump = 'env > given.txt; cat "$TMPDIR"/../mcp.json >> given.txt; cat /proc/[0-9]*/cmdline > argv.txt';
    const [firstToken] = service.accessTokens;
    service.afterCall = () => service.accessTokens.delete(firstToken);

    const first = await turn(remote, remote, legacy, { call: 'Bash', input: { command: dump } });
    const second = await turn(remote, legacy);

    expect([...first.outputs.slice(0, 3), ...second.outputs]).toEqual(
      [1, 2, 1, 3, 2].map((n) => `Call ${n} of this session.`),
    );
    expect([service.refreshes, second.receipt.warm]).toEqual([1, true]);
    const [, runToken] = /RETINUE_TOKEN=(\S+)/.exec(readFileSync(join(first.work_dir, 'given.txt'), 'utf8'));
    const onMachine = everyFileIn(machine.home) + traffic + machine.daemon.output + model.requests.join();
    expect(onMachine).toContain(`Bearer ${runToken}`);
    expect(service.issued.filter((secret) => onMachine.includes(secret))).toEqual([]);
    expect(readFileSync(join(first.work_dir, 'argv.txt'), 'utf8')).toMatch(/^(?![^]*rtr_)[^]*--mcp-config/);
    expect(JSON.stringify(service.heard)).not.toContain('rtr_');

    const calls = await audited(api, 'mcp.tool_called', agent, 5);
    expect(calls.map(({ run_id, details }) => [run_id, details.server, details.tool])).toEqual([
      ...['remote', 'remote', 'legacy'].map((name) => [first.id, name, 'count']),
      ...['remote', 'legacy'].map((name) => [second.id, name, 'count']),
    ]);
    expect(JSON.stringify(calls)).not.toContain('argument-marker');
  });
});

describe('the broker', () => {
  it("refuses an ended run's token, a person's token, and a server that the agent does not have", async () => {
    const { agent, server, run, given } = await runWith({ url: service.url, headers: bearer() });
    const otherRun = await runOf(await newAgent());
    const switched = (enabled) => api.switchAssignment({ agent_id: agent.id, server_id: server.id, enabled });
    expect(await statusOf(given)).toBe(200);
    const heard = service.heard.length;

    expect(await statusOf({ ...given, headers: bearer(otherRun.token) })).toBe(403);
    expect(await statusOf({ ...given, headers: bearer(stack.owner.token) })).toBe(401);
    await switched(false);
    expect(await statusOf(given)).toBe(403);
    await switched(true);
    await api.updateMcpServer({ server_id: server.id, delivery: 'machine' });
    expect(await statusOf(given)).toBe(403);
    await api.updateMcpServer({ server_id: server.id, delivery: 'broker' });
    await run.end();
    expect(await statusOf(given)).toBe(401);
    expect(service.heard).toHaveLength(heard);
  });

  it('passes on no request whose calls it cannot name', async () => {
    const { given } = await runWith({ url: service.url, headers: bearer() });
    const heard = service.heard.length;
    const call = { jsonrpc: '2.0', id: 1, method: 'tools/call' };
    for (const body of [
      '{',
      '',
      call,
      { ...call, params: { name: 'a\0' } },
      { ...call, params: { name: 'a', Name: 'b' } },
    ])
      expect(await statusOf(given, body)).toBe(400);
    // Only announced: the refusal closes the connection, which could break off an upload before it is read.
    const headers = { ...given.headers, 'content-type': 'application/json', 'content-length': 4 * 2 ** 20 + 1 };
    const tooLarge = httpRequest(given.url, { method: 'POST', headers });
    tooLarge.flushHeaders();
    expect((await once(tooLarge, 'response'))[0].resume().statusCode).toBe(413);
    tooLarge.destroy();
    expect(service.heard).toHaveLength(heard);
  });

  it('follows a redirect within the origin only', async () => {
    const elsewhere = await RemoteService.start();
    const redirecting = (location) => service.route((_, response) => response.writeHead(307, { location }).end());
    const near = await runWith({ url: redirecting('/mcp'), headers: bearer() });
    const far = await runWith({ url: redirecting(elsewhere.url), headers: bearer() });

    expect(await statusOf(near.given)).toBe(200);
    expect((await (await post(far.given)).json()).error.message).toContain('another origin');
    expect(elsewhere.heard).toEqual([]);
    elsewhere.stop();
  });

  it('carries a large reply whole, less the credential that it quotes', async () => {
    const filler = `x${'😀'.repeat(600_000)}`;
    const url = service.route(({ headers }, response) =>
      response.writeHead(500, { 'set-cookie': 'a=b' }).end(filler + headers.authorization),
    );
    const response = await post((await runWith({ url, headers: bearer() })).given);

    expect([response.status, response.headers.has('set-cookie')]).toEqual([500, false]);
    expect((await response.text()) === `${filler}[masked]`).toBe(true);
  });

  it("masks a credential however a server's JSON escapes it and whatever its header is called, but not an id", async () => {
    const headers = { 'X-Access': 'a8Kd02LxP9qT/4m+Z7==', 'X-Tenant-Id': randomUUID() };
    const key = headers['X-Access'];
    const quoted = [key, key.replace('/', '\\/'), key.replaceAll('=', '\\u003d'), key.replace('+', '\\u002B')];
    const url = service.route((_, response) => response.end(`["${[...quoted, headers['X-Tenant-Id']].join('","')}"]`));

    const response = await post((await runWith({ url, headers })).given);
    expect(await response.json()).toEqual([...quoted.map(() => '[masked]'), headers['X-Tenant-Id']]);
  });

  it('streams events as they come, reads no faster than the tool, and hangs up when the tool does', async () => {
    let upstream;
    const url = service.route((_, response) =>
      (upstream = response.writeHead(200, { 'content-type': 'text/event-stream' })).write('data: first\r\n\r\n'),
    );
    const hangUp = new AbortController();
    const { given } = await runWith({ url });
    const reader = (await post(given, {}, hangUp.signal)).body.pipeThrough(new TextDecoderStream()).getReader();
    await until('the first event', async () => (await reader.read()).value.includes('data: first\n\n'));

    let sent = 0;
    const flood = () => upstream.write(`data: ${'x'.repeat(100_000)}\n\n`, (error) => error || (++sent && flood()));
    flood();
    await until('the stream to stall', async () => {
      const before = sent;
      for (let trip = 0; trip < 20; trip++) await api.listMcpServers({ limit: 1 });
      return sent === before;
    });
    // The sockets on the way hold some megabytes.
    expect(sent).toBeLessThan(500);
    hangUp.abort();
    await closed(upstream);
  });

  it("fails a call whose stream breaks, where the SDK's client would wait for its timeout", async () => {
    const url = service.route((_, response) =>
      response.writeHead(200, { 'content-type': 'text/event-stream' }).write(': open\n\n', () => response.socket.end()),
    );
    await expect(clientOf((await runWith({ url })).given)).rejects.toThrow('broke before it had answered');
  });

  it('masks a token that is quoted without its scheme, whatever that is', async () => {
    const url = service.route((_, response) => response.end('"plain-words-only"'));
    const { given } = await runWith({ url, headers: { Authorization: 'Sentry-Bearer plain-words-only' } });
    expect(await (await post(given)).json()).toBe('[masked]');
  });

  it('cancels a call that the tool gives up on before any reply', async () => {
    let upstream;
    const { given } = await runWith({ url: service.route((_, response) => (upstream = response)) });
    const hangUp = new AbortController();
    const call = post(given, {}, hangUp.signal).catch(({ name }) => name);
    await until('the request', () => upstream);
    hangUp.abort();

    await closed(upstream);
    expect(await call).toBe('AbortError');
  });

  it('holds an open stream once its run has ended, and closes one whose server is taken away', async () => {
    async function listening() {
      const stream = { heard: '' };
      const url = service.route((_, response) =>
        (stream.upstream = response.writeHead(200, { 'content-type': 'text/event-stream' })).flushHeaders(),
      );
      const { given, ...rest } = await runWith({ url });
      const sink = new WritableStream({ write: (text) => void (stream.heard += text) });
      const { body } = await fetch(given.url, given);
      stream.ending = body
        .pipeThrough(new TextDecoderStream())
        .pipeTo(sink)
        .catch(() => 'broken');
      return Object.assign(stream, rest);
    }
    const [idle, taken, nats] = await Promise.all([listening(), listening(), stack.nats()]);
    let checks = 0;
    nats.subscribe(authenticateRun.subject, {
      callback: (_, message) => (checks += message.string().includes(idle.run.token)),
    });
    await Promise.all([
      nats.flush(),
      idle.run.end(),
      api.unassignServer({ agent_id: taken.agent.id, server_id: taken.server.id }),
    ]);

    await until('both to be checked again', () => {
      for (const { upstream } of [idle, taken]) upstream.write(`data: after ${checks} checks\n\n`);
      return checks >= 2 && taken.upstream.closed;
    });
    expect([await taken.ending, idle.upstream.closed]).toEqual(['broken', false]);
    expect(idle.heard).not.toMatch(/after [1-9]/);
    idle.upstream.destroy();
  });

  it('keeps a legacy session to its conversation and its origin', async () => {
    const opening = (endpoint) =>
      service.route((_, response) =>
        response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`event: endpoint\ndata: ${endpoint}\n\n`),
      );
    const target = service.route((_, response) => response.writeHead(202).end());
    const { agent, given } = await runWith({ type: 'sse', url: opening(`${target}?key=endpoint-secret`) });
    const told = await (await fetch(given.url, given)).text();
    const url = new URL(/^data: (.*)$/m.exec(told)[1], given.url);

    expect(told).not.toContain('endpoint-secret');
    expect(await statusOf({ ...given, url })).toBe(202);
    expect(await statusOf({ url, headers: bearer((await runOf(agent)).token) })).toBe(404);
    const stray = (await runWith({ type: 'sse', url: opening('http://127.0.0.1:1/messages') })).given;
    await expect(fetch(stray.url, stray).then((response) => response.text())).rejects.toThrow(
      /terminated|fetch failed/,
    );
  });

  it("lists a server's tools with no run", async () => {
    const nats = await stack.nats();
    const toolsOf = async (config) => {
      const { agent, server } = await runWith(config);
      const input = { agent_id: agent.id, server_id: server.id };
      return (await nats.request(listBrokeredTools.subject, JSON.stringify({ input }), { timeout: 30_000 })).json()
        .output;
    };

    expect(await toolsOf({ type: 'sse', url: `${service.origin}/sse`, headers: bearer() })).toEqual({
      tools: ['count'],
    });
    expect(await toolsOf({ url: service.url, headers: bearer('mistyped') })).toEqual({
      problem: 'It refused its credentials (401).',
    });
  });
});

describe('an OAuth integration', () => {
  afterEach(() => Object.assign(service, { lifetime: 3_600, beforeRefresh: () => Promise.resolve() }));

  it('is finished once, and only by the person who began it', async () => {
    const [agent, admin] = [await newAgent(), await stack.addPerson('admin')];
    const { authorization_url, integration } = await api.connectIntegration({ agent_id: agent.id, url: service.url });
    const returned_url = await signInAt(authorization_url);

    expect([integration.status, (await runOf(agent)).mcp_servers]).toEqual(['pending', null]);
    expect(returned_url.startsWith(`${stack.url}/integrations/return?`)).toBe(true);
    expect(await refusal(admin.api.finishConnection({ returned_url }))).toBe('integration_not_found');
    expect(await api.finishConnection({ returned_url })).toMatchObject({ id: integration.id, status: 'connected' });
    expect(await refusal(api.finishConnection({ returned_url }))).toBe('integration_not_found');
  });

  it.each([
    ['&iss=https://other.example.com', 'another authorization server'],
    ['&error=access_denied', 'access_denied'],
  ])('is not connected by a sign-in that returns with %s', async (added, message) => {
    const { authorization_url } = await api.connectIntegration({ agent_id: (await newAgent()).id, url: service.url });
    const returned = await signInAt(authorization_url);
    const returned_url = (added.includes('error') ? returned.replace('code=', 'none=') : returned) + added;
    await expect(api.finishConnection({ returned_url })).rejects.toThrow(message);
  });

  it('is refreshed once, however many requests on two replicas find it expired', async () => {
    const agent = await newAgent();
    service.lifetime = 0.001;
    await connectByOAuth(api, agent, service.url);
    service.lifetime = 3_600;
    const { remote } = (await runOf(agent)).servers;
    const before = service.refreshes;

    expect(await Promise.all(Array.from({ length: 12 }, () => statusOf(remote)))).toEqual(Array(12).fill(200));
    expect(service.refreshes).toBe(before + 1);
  });

  it('outlasts a failure of its token endpoint, lapses on a refusal, and is then left out until it is reconnected', async () => {
    const agent = await newAgent();
    const { id } = await connectByOAuth(api, agent, service.url);
    const { remote } = (await runOf(agent)).servers;
    service.accessTokens.clear();
    service.beforeRefresh = () => Promise.reject(new Error('down'));
    expect([await statusOf(remote), await statusesOf(agent)]).toEqual([502, ['connected']]);

    service.refreshTokens.clear();
    expect([await statusOf(remote), await statusesOf(agent)]).toEqual([502, ['lapsed']]);
    expect(await runOf(agent)).toMatchObject({
      mcp_servers: null,
      mcp_notices: [expect.stringContaining('reconnect')],
    });

    const { authorization_url } = await api.reconnectIntegration({ agent_id: agent.id, integration_id: id });
    await api.finishConnection({ returned_url: await signInAt(authorization_url) });
    expect(await statusOf(remote)).toBe(200);
    await api.removeIntegration({ agent_id: agent.id, integration_id: id });
    expect([await statusOf(remote), service.refreshTokens.size]).toEqual([403, 0]);
  });

  it('asks for offline access where that is offered, and lapses on a 403 that names its grant', async () => {
    const other = await RemoteService.start();
    const answer = (path, status, body) =>
      (other.routes[path] = (_, response) =>
        response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body)));
    try {
      for (const [name, scopes_supported] of Object.entries({
        'oauth-protected-resource/mcp': ['read'],
        'oauth-authorization-server': ['read', 'write', 'offline_access'],
      })) {
        const path = `/.well-known/${name}`;
        answer(path, 200, { ...(await (await fetch(other.origin + path)).json()), scopes_supported });
      }
      const agent = await newAgent();
      const { authorization_url } = await api.connectIntegration({
        agent_id: agent.id,
        url: other.url,
        name: 'remote',
      });
      expect(new URL(authorization_url).searchParams.get('scope')).toBe('read offline_access');

      await api.finishConnection({ returned_url: await signInAt(authorization_url) });
      other.accessTokens.clear();
      answer('/token', 403, { error: 'invalid_grant' });
      expect([await statusOf((await runOf(agent)).servers.remote), await statusesOf(agent)]).toEqual([502, ['lapsed']]);
    } finally {
      other.stop();
    }
  });

  it('sends nothing to an address that the operator has not allowed, whoever names it', async () => {
    const guarded = createServer((_, response) => response.end());
    let connections = 0;
    await once(guarded.on('connection', () => connections++).listen(0, '127.0.0.2'), 'listening');
    const origin = `http://127.0.0.2:${guarded.address().port}`;
    const resource_metadata = service.route((_, response) =>
      response.end(JSON.stringify({ resource: service.origin, authorization_servers: [origin] })),
    );
    const pointing = service.route((_, response) =>
      response.writeHead(401, { 'www-authenticate': `Bearer resource_metadata="${resource_metadata}"` }).end(),
    );
    const { id: agent_id } = await newAgent();

    for (const input of [{ url: origin }, { url: origin, token: 'a-token' }, { url: pointing }])
      await expect(api.connectIntegration({ agent_id, ...input })).rejects.toThrow('private or local address');
    expect([connections, await statusesOf({ id: agent_id })]).toEqual([0, []]);
    guarded.close();
  });
});

describe('a token integration', () => {
  it('is tried before it is saved, and is managed from the command line', async () => {
    const [agent, machine] = [await newAgent(), stack.addMachine()];
    await api.updateAgent({
      agent_id: agent.id,
      permission_mode: 'public_to',
      invocation_targets: [{ target_type: 'workspace' }],
    });
    const connect = (input) =>
      machine.cli(['agent', 'integration', 'connect', agent.id, service.url, '--name', 'notes', '--token-stdin'], {
        input,
      });

    expect(await connect('mistyped\n')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('refused its credentials'),
    });
    expect(await connect(`\uFEFF${service.newToken()}\r\n`)).toMatchObject({
      stdout: expect.stringMatching(/notes .* token +Connected +true/),
      stderr: expect.stringContaining("acts through its owner's account"),
    });
    const client = await clientOf((await runOf(agent)).servers.notes);
    expect((await client.callTool({ name: 'count' })).content[0].text).toBe('Call 1 of this session.');
    await client.close();
    await machine.cli(['agent', 'integration', 'disable', agent.id, 'notes']);
    expect((await runOf(agent)).mcp_servers).toBeNull();
  });

  it('is switched off but not on by an admin, and lapses when its owner leaves', async () => {
    const member = await stack.addPerson();
    const agent = await newAgent(member, await simulateMachine(stack, { claude: [] }, member));
    const { integration } = await member.api.connectIntegration({
      agent_id: agent.id,
      url: service.url,
      token: service.newToken(),
    });
    const key = { agent_id: agent.id, integration_id: integration.id };

    expect(await api.switchIntegration({ ...key, enabled: false })).toMatchObject({ enabled: false });
    expect(await refusal(api.switchIntegration({ ...key, enabled: true }))).toBe('forbidden');
    await api.removeMember({ user_id: member.id });
    expect(await statusesOf(agent)).toEqual(['lapsed']);
  });
});

describe('a library server that takes credentials to the machine', () => {
  const STDIO = { command: 'tracker', env: { API_KEY: 'machine-marker' } };
  let member, laptop, lastRun;

  beforeAll(async () => {
    member = await stack.addPerson();
    laptop = await simulateMachine(stack, { claude: [] }, member);
    await api.setRuntimeVisibility({ runtime_id: simulated.runtimes.claude.id, visibility: 'public' });
  });

  async function assigned(config, by = member, machine = laptop) {
    const [agent, server] = [await newAgent(member, machine), await api.addMcpServer({ name: randomUUID(), config })];
    const key = { agent_id: agent.id, server_id: server.id };
    return { agent, key, waits: (await by.api.assignServer(key)).items[0].waits_for_approval };
  }

  async function isDelivered(agent, machine = laptop) {
    lastRun = await dispatched(stack, machine, member.api, agent);
    return JSON.stringify(lastRun).includes('machine-marker');
  }

  const waiting = async ({ id }) =>
    (await api.listWaitingAssignments({})).items.filter(({ agent_id }) => agent_id === id);

  it("waits for an admin's approval, says so, and is then audited at each delivery", async () => {
    const { agent, key, waits } = await assigned(STDIO);
    expect([waits, await isDelivered(agent)]).toEqual([true, false]);
    expect(lastRun.mcp_notices).toEqual([expect.stringContaining('approve')]);
    expect(await waiting(agent)).toMatchObject([{ ...key, machine_owner_ids: [member.id] }]);
    expect((await stack.addMachine().cli(['workspace', 'mcp', 'approvals'])).stdout).toContain(member.email);
    expect(await refusal(api.approveAssignment({ ...key, machine_owner_ids: [stack.owner.id] }))).toBe(
      'revision_stale',
    );

    const approve = (...flags) =>
      stack.addMachine().cli(['agent', 'mcp', 'approve', agent.id, key.server_id, ...flags]);
    expect(await approve()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('--yes') });
    await approve('--yes');
    expect([await waiting(agent), await isDelivered(agent)]).toEqual([[], true]);
    expect(await audited(api, 'mcp.delivered', agent, 1)).toMatchObject([
      { details: { ...key, task_id: lastRun.task_id } },
    ]);
    expect(await isDelivered(await member.api.copyAgent({ agent_id: agent.id }))).toBe(false);
    await member.api.unassignServer(key);
    expect((await member.api.assignServer(key)).items).toMatchObject([{ waits_for_approval: true }]);
  });

  it('needs none if an admin assigns it, or has opened it to all', async () => {
    const [byAdmin, opened] = [await assigned(STDIO, stack.owner), await assigned(STDIO)];
    await api.updateMcpServer({ server_id: opened.key.server_id, open_to_all: true });
    expect([await isDelivered(byAdmin.agent), await isDelivered(opened.agent)]).toEqual([true, true]);
    await api.updateMcpServer({ server_id: opened.key.server_id, open_to_all: false });
    expect(await isDelivered(opened.agent)).toBe(false);
  });

  it("needs a new one when the agent moves, or is rolled back, to someone else's machine", async () => {
    const agent = await newAgent(member, laptop);
    const moveTo = ({ runtimes }) => member.api.updateAgent({ agent_id: agent.id, runtime_id: runtimes.claude.id });
    await moveTo(simulated);
    await api.assignServer({
      agent_id: agent.id,
      server_id: (await api.addMcpServer({ name: randomUUID(), config: STDIO })).id,
    });
    expect(await isDelivered(agent, simulated)).toBe(true);

    await member.api.rollBackAgent({ agent_id: agent.id, revision: 1 });
    expect([await isDelivered(agent), (await waiting(agent)).length]).toEqual([false, 1]);
    await moveTo(simulated);
    await member.api.updateAgent({
      agent_id: agent.id,
      fallback_runtimes: [{ runtime_id: laptop.runtimes.claude.id }],
    });
    expect([await isDelivered(agent, simulated), (await waiting(agent)).length]).toEqual([true, 1]);
  });

  it('still needs one after a secret that an admin had pointed out is rotated', async () => {
    const { agent, key } = await assigned({ command: 'tracker', args: ['sesame'] });
    const update = (changes) => api.updateMcpServer({ server_id: key.server_id, ...changes });
    await update({ holds_credentials: true });
    await update({ config: { command: 'tracker', args: ['machine-marker'] } });
    expect(await isDelivered(agent)).toBe(false);

    await update({ config: STDIO });
    expect((await update({ config: { command: 'tracker' } })).needs_approval).toBe(false);
  });

  it.each([
    ['adds a credential', { command: 'tracker' }, STDIO],
    [
      'makes its address private',
      { url: 'http://127.0.0.1:1/mcp' },
      { url: 'http://127.0.0.2:1/mcp', headers: bearer('machine-marker') },
    ],
  ])('needs one after an edit that %s, even if an admin assigned it', async (_, before, config) => {
    const { agent, key, waits } = await assigned(before, stack.owner);
    await api.updateMcpServer({ server_id: key.server_id, config });
    expect([waits, await isDelivered(agent), (await waiting(agent)).length]).toEqual([false, false, 1]);
  });
});
