import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram, sibling } from '@retinue/system-packages';
import { outcome, reached, run, script, until } from '@retinue/testing';
import { execa } from 'execa';
import { Redis } from 'ioredis';
import { RemoteService } from '../broker/remote-service.js';
import { connectByOAuth } from '../broker/set-up.js';
import { TABLE } from '../permissions/table.js';
import { SERVER, World } from '../permissions/world.js';

const MARKERS = { variable: 'variable7Qx2Lm9Vt4Rk', header: 'header3Zp8Nc5Wd1Hy', library: 'library6Bf4Js0Gu7Te' };
/** Stored and printed like any other text, to show that each search can find something. */
const PLAIN = 'plain5Ka9Xo2Ci8Mw';
const PRINT_ALL = [{ shell: 'env' }, { show: 'mcp' }, { say: PLAIN }];
const UNLOCKS = { getAgentEnv: ['variable'], unlockOwnServers: ['header'] };

const withKey = (marker) => ({ ...SERVER, headers: { Authorization: `Bearer ${marker}` } });
const markersIn = (text) => Object.keys(MARKERS).filter((name) => text.includes(MARKERS[name]));

let world, stack, api, agent, printed;
let events = '';
const plantingReplies = [];

beforeAll(async () => {
  world = await World.start({ RETINUE_LOG_LEVEL: 'debug', RETINUE_FALLBACK_CLAIM_TIMEOUT: '1m' });
  ({ stack, api, agent } = world);
  world.nats.subscribe('events.>', { callback: (_, message) => (events += message.string()) });
  // The stream drops what every consumer has acknowledged, so one that never does keeps it all on disk.
  const manager = await world.nats.jetstreamManager();
  await manager.consumers.add(await manager.streams.find('events.>'), {
    durable_name: 'keeper',
    ack_policy: 'explicit',
  });

  const webhook = await world.admin.api.createWebhook({ url: world.skillUrl(), events: ['agent.*'] });
  MARKERS.webhook = webhook.secret.slice('whsec_'.length);
  world.webhook = { webhook_id: webhook.id };

  const agent_id = agent.id;
  const server = await world.admin.api.addMcpServer({
    name: 'library',
    config: withKey(MARKERS.library),
    delivery: 'machine',
    open_to_all: true,
  });
  plantingReplies.push(
    server,
    await world.admin.api.setAgentEnv({ agent_id, custom_env: { API_KEY: MARKERS.variable } }),
    await api.setOwnServer({ agent_id, name: 'own', config: withKey(MARKERS.header) }),
    await api.assignServer({ agent_id, server_id: server.id }),
    await api.updateAgent({ agent_id, description: PLAIN }),
    await world.admin.api.updateMcpServer({ server_id: server.id, name: PLAIN }),
  );
  const service = (world.service = await RemoteService.start());
  plantingReplies.push(
    await connectByOAuth(api, agent, service.url, 'by-oauth'),
    await api.connectIntegration({ agent_id, name: 'by-token', url: service.url, token: service.newToken() }),
  );
  [MARKERS.accessToken, MARKERS.refreshToken, MARKERS.integrationToken] = service.issued;
  printed = await run(api, agent, ...PRINT_ALL);
  world.task = printed;
});
afterAll(() => world?.stop());

describe("a variable, an MCP header, a library server, an integration's tokens and a webhook's secret", () => {
  it('reach the tool, and are masked when it prints them', () => {
    const { mcpServers } = JSON.parse(JSON.parse(printed.outputs[1]));

    expect(printed.outputs[0]).toContain('API_KEY=[masked]');
    for (const name of ['own', PLAIN]) expect(mcpServers[name].headers.Authorization).toContain('[masked]');
    expect(markersIn(JSON.stringify(printed))).toEqual([]);
  });

  it.each(['REST', 'gRPC'])('are in no reply over %s but their own audited unlock', async (transport) => {
    const reads = TABLE.filter(({ operation, name }) => operation.method === 'GET' || name in UNLOCKS);
    let everything = '';
    for (const { name, operation, input, outcomes } of reads) {
      const fields = await input(world, world.holder);
      const readers = ['holder', 'owner'].filter((caller) => outcomes[caller] === 'ok');
      for (const reader of readers) {
        const { code, reply } = await world.call(transport, operation, fields, world.callers[reader]);
        const text = JSON.stringify(reply);
        expect({ name, code, markers: markersIn(text) }).toEqual({ name, code: 'ok', markers: UNLOCKS[name] ?? [] });
        everything += text;
      }
    }
    expect(everything).toContain(PLAIN);
    expect(markersIn(JSON.stringify(plantingReplies))).toEqual([]);
  });

  it('are masked in the findings of a check', async () => {
    const server = { command: 'sh', args: ['-c', 'echo "$API_KEY $OWN_KEY" >&2'], env: { OWN_KEY: MARKERS.header } };
    const { id: agent_id } = await stack.addAgent(
      world.machine,
      { mcp_config: { mcpServers: { server } } },
      world.holder,
    );
    await world.admin.api.setAgentEnv({ agent_id, custom_env: { API_KEY: MARKERS.variable } });
    const findings = JSON.stringify(await api.checkAgent({ agent_id }));
    expect(findings).toContain('[masked] [masked]');
    expect(markersIn(findings)).toEqual([]);
  });

  it('are masked in what a run that moves to a fallback, and is stopped by its budget, is told and leaves', async () => {
    const spare = await stack.startDaemon({ owner: world.holder });
    const moving = await stack.addAgent(
      world.machine,
      {
        model: 'first',
        mcp_config: { mcpServers: { own: withKey(MARKERS.header) } },
        fallback_runtimes: [{ runtime_id: spare.runtime.id }],
        budget: { run_tokens: 1_000 },
      },
      world.holder,
    );
    await world.admin.api.setAgentEnv({ agent_id: moving.id, custom_env: { API_KEY: MARKERS.variable } });
    const refusal = { result: 'No.', is_error: true, api_error_status: 402 };
    const overspend = [{ spend: 1_000 }, { call: 'Bash' }, { hang: true }];
    const steps = [{ onModel: 'first', steps: [{ shell: 'echo "key $API_KEY"' }, refusal] }, { show: 'prompt' }];
    const refused = await run(api, moving, ...steps, ...PRINT_ALL, ...overspend);
    const stopped = await outcome(api, { id: refused.retry_task_id });

    expect(stopped).toMatchObject({ runtime_id: spare.runtime.id, failure_reason: 'budget_exceeded' });
    expect(stopped.outputs.slice(0, 2)).toEqual([
      expect.stringContaining('it gave: key [masked]'),
      expect.stringContaining('API_KEY=[masked]'),
    ]);
    expect(markersIn(JSON.stringify([refused, stopped]))).toEqual([]);
  });

  it('are in an export by name alone', async () => {
    const { files } = await world.admin.api.exportAgents({ ids: agent.id });
    const text = files.map(({ content }) => atob(content)).join();

    for (const name of ['- API_KEY', '- own', `- ${PLAIN}`]) expect(text).toContain(name);
    expect(markersIn(text)).toEqual([]);
  });

  it('are not in a copy of the agent, even unlocked', async () => {
    const copy = await api.copyAgent({ agent_id: agent.id });
    const agent_id = copy.id;
    const seen = [
      copy,
      await world.admin.api.getAgentEnv({ agent_id }),
      await world.admin.api.unlockOwnServers({ agent_id }),
      await api.listAssignedServers({ agent_id }),
    ];

    expect(seen.slice(1)).toEqual([{ agent_id, custom_env: {} }, { agent_id, mcp_config: null }, { items: [] }]);
    expect(markersIn(JSON.stringify(seen))).toEqual([]);
  });
});

describe('with one run that holds them going on and one waiting', () => {
  let gate, running, waiting, queued;

  beforeAll(async () => {
    gate = stack.standIns.gate();
    const turn = (...steps) => api.runAgent({ agent_id: agent.id, conversation: 'one', prompt: script(...steps) });
    running = await reached(api, await turn(...PRINT_ALL, gate), 'running');
    waiting = await turn(...PRINT_ALL);
    // Redis holds only a task that its conversation lets start, so this one waits for a slot.
    const busy = await stack.addAgent(world.machine, { max_concurrent_tasks: 1 }, world.holder);
    await world.admin.api.setAgentEnv({ agent_id: busy.id, custom_env: { KEY: MARKERS.variable } });
    await reached(api, await api.runAgent({ agent_id: busy.id, prompt: script(gate) }), 'running');
    queued = await api.runAgent({ agent_id: busy.id, prompt: script({ say: PLAIN }) });
  });

  async function postgres() {
    const pgDump = sibling(findProgram('postgres'), 'pg_dump');
    return (await execa(pgDump.path, [stack.servers.env.RETINUE_DATABASE_URL], { env: pgDump.env })).stdout;
  }

  async function redis() {
    const client = new Redis(stack.servers.env.RETINUE_REDIS_URL);
    const reads = {
      none: ['GET'],
      string: ['GET'],
      hash: ['HGETALL'],
      list: ['LRANGE', 0, -1],
      set: ['SMEMBERS'],
      zset: ['ZRANGE', 0, -1],
      stream: ['XRANGE', '-', '+'],
    };
    try {
      const contents = [];
      for (const key of await client.keys('*')) {
        const [command, ...range] = reads[await client.type(key)];
        contents.push(key, await client.call(command, key, ...range));
      }
      return JSON.stringify(contents);
    } finally {
      client.disconnect();
    }
  }

  const natsStore = () =>
    readdirSync(join(stack.directory, 'servers', 'nats'), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1'))
      .join();

  it.each([
    ['a dump of Postgres', postgres, () => PLAIN],
    ['Redis', redis, () => queued.id],
    ['the events', () => events, () => PLAIN],
    ["NATS's files", natsStore, () => PLAIN],
    ['the logs', () => stack.logs(), () => printed.id],
  ])('they are not in %s, where a plain value is found', async (_, read, plain) => {
    const text = await until(
      'the plain value',
      async () => {
        const contents = await read();
        return contents.includes(plain()) && contents;
      },
      10_000,
    );

    expect(markersIn(text)).toEqual([]);
  });

  it('rotating the keys disturbs no run, and the old key is needed no more', async () => {
    const file = stack.servers.env.RETINUE_SECRET_KEYS_FILE;
    const keys = () => readFileSync(file, 'utf8').trim().split('\n');
    const [oldKey] = keys();
    const sealedUnderOld = `${oldKey.split(':')[0]}:`;
    expect(await postgres()).toContain(sealedUnderOld);

    const rotation = { isOver: false };
    const rotating = stack.host.cli(['admin', 'rotate-keys']).finally(() => (rotation.isOver = true));
    const meanwhile = [];
    do meanwhile.push((await run(api, agent, ...PRINT_ALL)).status);
    while (!rotation.isOver);
    expect(await rotating).toMatchObject({ exitCode: 0 });
    expect(new Set(meanwhile)).toEqual(new Set(['completed']));
    expect(keys()).toEqual([expect.any(String), oldKey]);
    writeFileSync(file, keys()[0]);

    expect(await postgres()).not.toContain(sealedUnderOld);
    gate.open();
    for (const task of [running, waiting])
      expect(await outcome(api, task)).toMatchObject({ status: 'completed', text: PLAIN });
    const agent_id = agent.id;
    const unlocked = [
      await world.admin.api.getAgentEnv({ agent_id }),
      await world.admin.api.unlockOwnServers({ agent_id }),
    ];
    expect(markersIn(JSON.stringify(unlocked))).toEqual(['variable', 'header']);
    const after = await run(api, agent, { show: 'mcp' });
    expect(Object.keys(JSON.parse(JSON.parse(after.outputs[0])).mcpServers).toSorted()).toEqual([
      'by-oauth',
      'by-token',
      'own',
      PLAIN,
    ]);
    await until(
      'its audit record',
      async () => (await world.admin.api.listAudit({ action: 'secrets.resealed' })).items.length,
    );
  });
});
