import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { listenOnLoopback, ownPort, run, simulateMachine, Stack, until, WebhookReceiver } from '@retinue/testing';
import { dispatched, post } from '../broker/set-up.js';
import { ForwardProxy, PROXY_PASSWORD } from './forward-proxy.js';

const proxy = new ForwardProxy();
let stack, api, site, issuer;

/** Plays a skill's host, an identity provider and an MCP server. */
async function answer(request, response) {
  const json = (body) => response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
  if (request.url === '/SKILL.md') return response.end(`---\nname: skill-${Date.now()}\n---\nFetched.`);
  if (request.url === '/mcp')
    return json({ jsonrpc: '2.0', id: 1, result: { heard: (await text(request)).length > 0 } });
  return json({ issuer, authorization_endpoint: `${issuer}/authorize` });
}
const server = createServer((request, response) => void answer(request, response));

beforeAll(async () => {
  await proxy.start();
  site = await listenOnLoopback(server, await ownPort());
  issuer = await proxy.hide(site);
  stack = await Stack.start({
    env: {
      ...proxy.env,
      // The tests' public hosts have documentation addresses.
      RETINUE_FETCH_ALLOWED_NETWORKS: '198.51.100.0/24',
      RETINUE_OIDC_ISSUER: issuer,
      RETINUE_OIDC_CLIENT_ID: 'retinue',
      RETINUE_OIDC_CLIENT_SECRET: 'client-secret',
    },
  });
  api = stack.owner.api;
});
afterAll(async () => {
  await stack?.stop();
  server.close().closeAllConnections();
  await proxy.stop();
});

describe.each(['https', 'http'])('through a forward proxy, over %s', (scheme) => {
  const envFor = async () => ({
    ...proxy.env,
    RETINUE_SERVER_URL: await proxy.hide(stack.url, scheme),
    RETINUE_ALLOW_INSECURE_HTTP: 'true',
  });

  it('the CLI reaches its server, unless NO_PROXY names that', async () => {
    const machine = stack.addMachine({ env: await envFor() });
    expect((await machine.cli(['workspace', 'get'])).json().name).toBe('Main');
    expect((await machine.cli(['workspace', 'get'], { env: { NO_PROXY: '.test' } })).exitCode).not.toBe(0);
  });

  it("a daemon comes online, and its run calls the API without learning the proxy's password", async () => {
    const machine = await stack.startDaemon({ env: await envFor() });
    const task = await run(api, await stack.addAgent(machine), { shell: 'retinue agent list; env' });
    expect(task.status).toBe('completed');
    expect(task.outputs.join()).toContain(task.agent_id);
    expect(task.outputs.join() + machine.daemon.output).not.toContain(PROXY_PASSWORD);
  });

  it('a skill is imported', async () => {
    const { skill } = await api.importSkill({ url: `${await proxy.hide(site, scheme)}/SKILL.md` });
    expect((await api.getSkill({ skill_id: skill.id })).content).toContain('Fetched.');
  });

  it('a webhook is delivered', async () => {
    const receiver = await WebhookReceiver.start();
    await api.createWebhook({ url: await proxy.hide(receiver.url, scheme), events: ['issue.created'] });
    await api.createIssue({ title: 'Through the proxy' });
    const [{ body }] = await receiver.untilReceived(1).finally(() => receiver.stop());
    expect(JSON.parse(body).type).toBe('issue.created');
  });

  it('a private address stays refused, though the proxy could reach it', async () => {
    const url = `${await proxy.hide(site, scheme, 'private.test')}/SKILL.md`;
    await expect(api.importSkill({ url })).rejects.toThrow('private or local address');
  });
});

it('the broker calls an MCP server through the proxy', async () => {
  const machine = await simulateMachine(stack, { claude: [] });
  const agent = await stack.addAgent({ runtime: machine.runtimes.claude });
  const config = { type: 'http', url: `${issuer}/mcp`, headers: { authorization: 'Bearer a-long-secret-value' } };
  await api.assignServer({ agent_id: agent.id, server_id: (await api.addMcpServer({ name: 'far', config })).id });
  const { servers } = await dispatched(stack, machine, api, agent);
  expect(servers.far.url).toContain(stack.url);
  expect((await (await post(servers.far)).json()).result).toEqual({ heard: true });
});

it('the identity provider is found through the proxy', async () => {
  expect((await stack.client().startProviderSignIn()).url).toContain(`${issuer}/authorize?`);
});

it('a daemon whose proxy refuses its WebSocket says so', async () => {
  const strict = await new ForwardProxy().start('ConnectPort 443');
  try {
    const env = { RETINUE_SERVER_URL: await strict.hide(stack.url, 'http'), RETINUE_ALLOW_INSECURE_HTTP: 'true' };
    const machine = stack.addMachine({ env: { ...strict.env, ...env } });
    await machine.startDaemon();
    const [line] = await until('a warning', () => /.*cannot reach the server.*/.exec(machine.daemon.output));
    expect(JSON.parse(line)).toMatchObject({ through_proxy: true, problem: expect.stringContaining('403') });
  } finally {
    await strict.stop();
  }
});
