import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { BROKER_PATH } from '@retinue/contracts';
import { processesWith } from '@retinue/processes';
import { ScriptedModel, simulateMachine, Stack } from '@retinue/testing';
import { ConsoleBrowser } from '@retinue/testing/browser';
import { audited } from '../broker/set-up.js';
import { remoteWordServer } from '../tools/remote-word-server.js';

let stack, api, model, claude, codex, standIn, remote, skill;

beforeAll(async () => {
  [stack, model, remote] = await Promise.all([
    Stack.start({ env: { RETINUE_FETCH_ALLOWED_NETWORKS: '127.0.0.1' } }),
    ScriptedModel.start(),
    remoteWordServer('', 'Bearer remote-secret'),
  ]);
  ({ api } = stack.owner);
  [claude, codex, standIn] = await Promise.all([
    stack.startDaemon({ model }),
    stack.startDaemon({ model, provider: 'codex' }),
    stack.startDaemon({ env: { RETINUE_DAEMON_ALLOW_HOSTS: new URL(remote.url).host } }),
  ]);
  skill = await api.createSkill({ name: 'Review notes', description: 'How to review.', content: 'Be kind.' });
});
afterAll(() => Promise.all([stack?.stop(), model?.stop(), remote?.stop()]));

const words = (env) => ({ command: 'node', args: [stack.standIns.mcpServer], env });
const shell = (script) => ({ command: 'sh', args: ['-c', script] });
const withServers = (mcpServers) => ({ mcp_config: { mcpServers } });
const verdictsOf = ({ findings }) =>
  Object.fromEntries(findings.map(({ subject, name, verdict }) => [`${subject} ${name}`.trim(), verdict]));
const named = ({ findings }, wanted) => findings.find(({ name }) => name === wanted);

async function check(machine, fields, options) {
  const { id: agent_id } = await stack.addAgent(machine, fields);
  return (await api.checkAgent({ agent_id, ...options })).runtimes[0];
}

describe('with real tools', () => {
  it('checks the runtime and its fallback, each with its own model, and asks the model nothing', async () => {
    const agent = await stack.addAgent(claude, {
      model: 'opus',
      custom_args: ['a bare word that could pass for a prompt'],
      fallback_runtimes: [{ runtime_id: codex.runtime.id, model: 'gpt-5.5', custom_args: [] }],
      skill_ids: [skill.id],
      ...withServers({ words: words() }),
    });
    const { exitCode, json } = await standIn.cli(['agent', 'check', agent.id, '--output', 'json']);
    const shared = { sign_in: 'ok', 'skill Review notes': 'ok', 'mcp_server words': 'ok' };
    expect(json().runtimes.map(verdictsOf)).toEqual([
      { 'tool Claude Code': 'ok', 'model opus': 'ok', ...shared },
      { 'tool Codex': 'ok', 'model gpt-5.5': 'ok', ...shared },
    ]);
    expect([exitCode, named(json().runtimes[1], 'words').tools]).toEqual([0, ['word']]);
    expect(model.asked).toEqual([]);
  });

  it.each([
    ['claude', { ANTHROPIC_API_KEY: '', ANTHROPIC_BASE_URL: '' }, { sign_in: 'failed', 'model sonet': 'failed' }],
    ['codex', { OPENAI_API_KEY: '' }, { sign_in: 'failed', 'model sonet': 'unknown' }],
  ])(
    "finds %s signed out by the agent's variables, and fails a model only where no provider could have it",
    async (tool, custom_env, verdicts) => {
      expect(verdictsOf(await check({ claude, codex }[tool], { custom_env, model: 'sonet' }))).toMatchObject(verdicts);
    },
  );

  it('finds Codex signed out of its own provider', async () => {
    expect(verdictsOf(await check(codex, { custom_args: ['-c', 'model_provider="openai"'] }))).toMatchObject({
      sign_in: 'failed',
    });
  });

  it("gives the tool's own words for an argument that it refuses", async () => {
    expect(named(await check(claude, { custom_args: ['--no-such-flag'] }), 'Claude Code')).toMatchObject({
      verdict: 'failed',
      detail: expect.stringContaining("unknown option '--no-such-flag'"),
    });
  });

  it("gives a server the environment that its tool would, and masks the machine's key", async () => {
    const [underClaude, underCodex] = await Promise.all(
      [claude, codex].map(
        async (machine) =>
          named(await check(machine, withServers({ env: shell('env | grep API_KEY >&2') })), 'env').detail,
      ),
    );
    expect(underClaude).toContain('ANTHROPIC_API_KEY=[masked]');
    expect(underCodex).not.toContain('API_KEY');
  });
});

it('says "unknown" of what a tool does not tell', async () => {
  expect(verdictsOf(await check(standIn, { model: 'other', skill_ids: [skill.id] }))).toEqual({
    'tool Claude Code': 'ok',
    sign_in: 'unknown',
    'model other': 'unknown',
    'skill Review notes': 'unknown',
  });
});

it("tells working servers from broken ones, in the run's sandbox, with secrets masked and the delivery audited", async () => {
  const secret = `secret-${randomUUID()}`;
  const agent = await stack.addAgent(standIn, {
    custom_env: { SERVICE_KEY: secret, REMOTE_KEY: 'remote-secret' },
    ...withServers({
      remote: { type: 'http', url: remote.url, headers: { Authorization: 'Bearer ${REMOTE_KEY}' } },
      refused: { type: 'http', url: remote.url },
      missing: { command: 'no-such-program' },
      leaky: shell('echo "bad key $SERVICE_KEY" >&2; exit 1'),
      prying: shell(`cat ${standIn.profile.path('config.json')} >&2`),
      flooding: shell('cat /dev/zero'),
    }),
  });
  expect(existsSync(standIn.profile.path('config.json'))).toBe(true);
  const { exitCode, stdout } = await standIn.cli(['agent', 'check', agent.id]);
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/ok +MCP server remote: It lists 1 tool\.\n +word\n/);
  expect(stdout).toMatch(/failed +MCP server refused: It answered with HTTP 403/);
  expect(stdout).toMatch(/failed +MCP server missing: .*ENOENT/);
  expect(stdout).toMatch(/failed +MCP server leaky: .*\n +bad key \[masked\]\n/);
  expect(stdout).toMatch(/failed +MCP server prying: .*\n.*No such file/);
  expect(stdout).toMatch(/failed +MCP server flooding: .*over 10 MiB/);
  const [record] = await audited(api, 'agent.checked', agent, 1);
  expect(record).toMatchObject({ actor_id: stack.owner.id, details: { runtime_id: standIn.runtime.id } });
  expect(record.details.variables.toSorted()).toEqual(['REMOTE_KEY', 'SERVICE_KEY']);
  expect(stdout + stack.logs()).not.toContain(secret);
});

it("says which flag lets a run reach an MCP server on the machine's loopback", async () => {
  const { findings } = await check(claude, withServers({ local: { type: 'http', url: remote.url } }));
  expect(verdictsOf({ findings })).toMatchObject({ 'mcp_server local': 'failed' });
  expect(named({ findings }, 'Sandbox').detail).toContain(`--allow-host ${new URL(remote.url).host}`);
});

it("asks a brokered server from the server, keeps the check's token from it, and records a library server's delivery", async () => {
  const tryBroker = `fetch(process.env.RETINUE_SERVER_URL + process.argv[1], { method: 'POST', body: '{}',
    headers: { authorization: 'Bearer ' + process.env.RETINUE_TOKEN } }).then(({ status }) => console.error('broker:', status))`;
  const headers = { Authorization: 'Bearer remote-secret' };
  const brokered = await api.addMcpServer({ name: 'brokered', config: { type: 'http', url: remote.url, headers } });
  const delivered = await api.addMcpServer({
    name: 'delivered',
    config: words({ API_TOKEN: `token-${randomUUID()}` }),
  });
  const caller = { command: 'node', args: ['-e', tryBroker, `${BROKER_PATH}/${brokered.id}`] };
  const agent = await stack.addAgent(standIn, withServers({ caller }));
  for (const { id } of [brokered, delivered]) await api.assignServer({ agent_id: agent.id, server_id: id });

  const [checked] = (await api.checkAgent({ agent_id: agent.id })).runtimes;
  expect(['brokered', 'delivered', 'caller'].map((name) => named(checked, name))).toMatchObject([
    { tools: ['word'] },
    { tools: ['word'] },
    { detail: expect.stringContaining('broker: 403') },
  ]);
  expect(await audited(api, 'request.refused', agent, 1)).toMatchObject([{ details: { operation: 'broker' } }]);
  const [[sent], [delivery]] = [
    await audited(api, 'agent.checked', agent, 1),
    await audited(api, 'mcp.delivered', agent, 1),
  ];
  expect([sent.details.mcp_servers.toSorted(), delivery.details.server]).toEqual([
    ['caller', 'delivered'],
    'delivered',
  ]);
});

it('records no delivery to a tool that takes no MCP servers', async () => {
  const { runtimes } = await simulateMachine(stack, { pi: [] });
  const agent = await stack.addAgent(standIn, { fallback_runtimes: [{ runtime_id: runtimes.pi.id }] });
  const server = await api.addMcpServer({ name: 'unused', config: words({ API_TOKEN: `token-${randomUUID()}` }) });
  await api.assignServer({ agent_id: agent.id, server_id: server.id });
  await api.checkAgent({ agent_id: agent.id });

  await audited(api, 'agent.checked', agent, 2);
  expect(await audited(api, 'mcp.delivered', agent, 1)).toMatchObject([
    { details: { runtime_id: standIn.runtime.id } },
  ]);
});

it.each(['bubblewrap', 'none'])(
  'leaves no process, file or token of a server that hangs, with isolation %s',
  async (isolation) => {
    const machine =
      isolation === 'none' ? await stack.startDaemon({ env: { RETINUE_DAEMON_ISOLATION: 'none' } }) : standIn;
    const marker = randomUUID();
    const tokenFile = join(stack.standIns.directory, marker);
    const script = `trap '' TERM; sleep 600 & echo $RETINUE_TOKEN > ${tokenFile}; sleep 600`;
    const hanging = { ...shell(script), env: { MARKER: marker } };
    const checked = await check(machine, withServers({ hanging }), { timeout_seconds: 5 });
    const [token] = /[\w-]+/.exec(readFileSync(tokenFile, 'utf8'));

    expect(named(checked, 'hanging')).toMatchObject({
      verdict: 'failed',
      detail: expect.stringContaining('in time'),
    });
    expect(processesWith('MARKER', marker)).toEqual([]);
    const root = join(machine.home, 'retinue_workspaces');
    expect([...readdirSync(root), ...readdirSync(join(root, '.runs'))].filter((name) => !name.startsWith('.'))).toEqual(
      [],
    );
    await expect(stack.client(token, stack.owner.workspaceId).listTasks()).rejects.toThrow(
      'unknown, or its task has ended',
    );
  },
);

it("shows a check in the console, with a server's words as text", async () => {
  const agent = await stack.addAgent(standIn, withServers({ words: words(), broken: shell('echo "<b>no</b>" >&2') }));
  const browser = await ConsoleBrowser.start(stack);
  try {
    const page = await browser.open(stack.owner, `agents/${agent.id}/mcp`);
    await page.getByRole('button', { name: 'Test connection' }).click();
    const row = (hasText) => page.getByRole('dialog').getByRole('listitem').filter({ hasText }).textContent();
    expect(await row('MCP server words')).toMatch(/1 tool\.wordOK$/);
    expect(await row('MCP server broken')).toMatch(/<b>no<\/b>Failed$/);
    expect(browser.faults).toEqual([]);
  } finally {
    await browser.stop();
  }
});

it('sends nothing to a runtime that was made private again, or whose daemon is offline', async () => {
  const member = await stack.addPerson();
  const runtime_id = standIn.runtime.id;
  await api.setRuntimeVisibility({ runtime_id, visibility: 'public' });
  const guest = await stack.addAgent(standIn, {}, member);
  await api.setRuntimeVisibility({ runtime_id, visibility: 'private' });
  const stranded = await stack.addAgent(codex);
  await codex.daemon.stop();
  await codex.untilRuntimeIs('offline', api);

  const nats = await stack.nats();
  const questions = nats.subscribe('dispatch.*.question');
  await nats.flush();
  const checks = [
    (await member.api.checkAgent({ agent_id: guest.id })).runtimes[0],
    (await api.checkAgent({ agent_id: stranded.id })).runtimes[0],
  ];
  expect(checks.map(({ findings }) => findings)).toMatchObject(
    ['is private', 'is offline'].map((reason) => [{ verdict: 'failed', detail: expect.stringContaining(reason) }]),
  );
  await nats.flush();
  expect(questions.getReceived()).toBe(0);
});
