/** What the broker and its OAuth client owe to MCP 2026-07-28. */
import { text } from 'node:stream/consumers';
import { simulateMachine, Stack, until } from '@retinue/testing';
import { RemoteService, signInAt } from './remote-service.js';
import { closed, dispatched, post } from './set-up.js';

const PUBLIC_URL = 'https://retinue.example.com';
const AUTHORIZATION_SERVER = '/.well-known/oauth-authorization-server';

let stack, api, simulated, service;

beforeAll(async () => {
  stack = await Stack.start({ env: { RETINUE_FETCH_ALLOWED_NETWORKS: '127.0.0.1', RETINUE_PUBLIC_URL: PUBLIC_URL } });
  api = stack.owner.api;
  simulated = await simulateMachine(stack, { claude: [] });
});
afterAll(() => stack?.stop());
beforeEach(async () => {
  service = await RemoteService.start();
});
afterEach(() => service.stop());

const json = (response, status, body) =>
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));

async function amend(path, changes) {
  const document = { ...(await (await fetch(service.origin + path)).json()), ...changes };
  service.routes[path] = (_, response) => json(response, 200, document);
}

async function begin(fields = {}) {
  const agent = await stack.addAgent({ runtime: simulated.runtimes.claude });
  const request = { agent_id: agent.id, url: service.url, name: 'remote', ...fields };
  const { authorization_url } = await api.connectIntegration(request);
  return { agent, authorization_url, asked: authorization_url && new URL(authorization_url).searchParams };
}

const givenTo = async (agent) => (await dispatched(stack, simulated, api, agent)).servers.remote;

it('registers as a web application', async () => {
  let registered;
  service.routes['/register'] = async (request, response) => {
    registered = JSON.parse(await text(request));
    json(response, 201, { ...registered, client_id: 'registered' });
  };
  expect((await begin()).asked.get('client_id')).toBe('registered');
  expect(registered).toMatchObject({ application_type: 'web', redirect_uris: [`${PUBLIC_URL}/integrations/return`] });
});

it('is known by its metadata document to a service that registers no clients', async () => {
  await amend(AUTHORIZATION_SERVER, { registration_endpoint: undefined });
  await expect(begin()).rejects.toThrow('does not register Retinue');
  await amend(AUTHORIZATION_SERVER, { client_id_metadata_document_supported: true });

  const { asked } = await begin();
  const client_id = asked.get('client_id');
  expect(client_id).toBe(`${PUBLIC_URL}/integrations/client.json`);
  expect(await (await fetch(client_id.replace(PUBLIC_URL, stack.url))).json()).toMatchObject({
    client_id,
    client_name: 'Retinue',
    redirect_uris: [asked.get('redirect_uri')],
    token_endpoint_auth_method: 'none',
  });
});

it('asks for no destructive scope, and names one that a call turns out to need', async () => {
  await amend('/.well-known/oauth-protected-resource/mcp', { scopes_supported: ['repo', 'delete_repo', 'admin:org'] });
  const { agent, asked, authorization_url } = await begin();
  expect(asked.get('scope')).toBe('repo');
  await api.finishConnection({ returned_url: await signInAt(authorization_url) });
  const challenge = 'Bearer error="insufficient_scope", scope="delete_repo"';
  service.routes['/mcp'] = (_, response) =>
    response
      .writeHead(403, { 'www-authenticate': `${challenge}, resource_metadata="${service.origin}/metadata"` })
      .end();

  const response = await post(await givenTo(agent));
  expect([response.status, response.headers.get('www-authenticate')]).toEqual([403, challenge]);
  expect((await response.json()).error.message).toBe(
    'The MCP server needs the scope "delete_repo" for this. ' +
      'The agent\'s owner can reconnect the integration, with the scopes "repo delete_repo".',
  );
});

describe('subscriptions/listen', () => {
  async function subscribe() {
    const given = await givenTo((await begin({ token: service.newToken() })).agent);
    let upstream;
    service.routes['/mcp'] = (_, response) => {
      upstream = response.writeHead(200, { 'content-type': 'text/event-stream' });
      upstream.write('data: {"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged"}\n\n');
    };
    const reader = (await post(given, { jsonrpc: '2.0', id: 1, method: 'subscriptions/listen' })).body.getReader();
    await until('its first event', async () => Buffer.from((await reader.read()).value).includes('acknowledged'));
    return { upstream, reader };
  }

  it('drops its connection when the server does, so that the tool subscribes again', async () => {
    const { upstream, reader } = await subscribe();
    upstream.destroy();
    await expect(reader.read()).rejects.toThrow('terminated');
  });

  it('holds up no shutdown', async () => {
    const { upstream, reader } = await subscribe();
    expect(await stack.processes.standalone.stop()).toBe(0);
    await expect(reader.read()).rejects.toThrow('terminated');
    await closed(upstream);
    expect(stack.logs()).not.toContain('MCP calls are cut off');
  });
});
