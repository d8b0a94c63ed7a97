import { on, once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { Client, credentials, status } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { createAgent, createSkill, OPERATIONS } from '@retinue/contracts';
import { GRPC_SERVICES } from '@retinue/contracts/derive/index';
import { GrpcClient, run, Stack } from '@retinue/testing';
import { service as healthService } from 'grpc-health-check';
import descriptor from 'protobufjs/ext/descriptor/index.js';
import { referencePage } from '../../services/gateway/src/rest/reference-page.js';

const MIB = 2 ** 20;
let stack, machine, channel, grpc, workspace;

beforeAll(async () => {
  stack = await Stack.start({ separate: true });
  machine = await stack.startDaemon();
  channel = new Client(stack.grpcAddress, credentials.createInsecure(), { 'grpc.enable_http_proxy': 0 });
  grpc = new GrpcClient(stack.grpcAddress);
  workspace = `/api/v1/workspaces/${stack.owner.workspaceId}`;
});
afterAll(() => {
  channel?.close();
  grpc?.close();
  return stack?.stop();
});

const send = (path, { headers, ...init } = {}) =>
  fetch(stack.url + path, { ...init, headers: { authorization: `Bearer ${stack.owner.token}`, ...headers } });
const post = (path, body, type = 'application/json') =>
  send(path, { method: 'POST', body, headers: { 'content-type': type } });
const codec = ({ path, requestSerialize, responseDeserialize }) => [path, requestSerialize, responseDeserialize];
const unary = (method, request) =>
  new Promise((resolve, reject) =>
    channel.makeUnaryRequest(...codec(method), request, (error, reply) => (error ? reject(error) : resolve(reply))),
  );

/** The server refuses by the declared length and hangs up, which would race with sending the body. */
async function declareBody(path, length) {
  const outgoing = request(stack.url + path, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'content-length': length },
  });
  outgoing.flushHeaders();
  const [incoming] = await once(outgoing, 'response');
  return new Response(await text(incoming), { status: incoming.statusCode, headers: incoming.headers });
}

describe('REST', () => {
  const agents = () => `${workspace}/agents`;

  it.each([
    ['an unknown route', () => send('/api/v1/nothing'), 404, 'route_not_found', 'no such route'],
    ['a wrong method', () => send(agents(), { method: 'PUT' }), 405, 'method_not_allowed', 'POST, GET'],
    ['bad JSON', () => post(agents(), '{"name":'), 400, 'invalid_input', 'valid JSON'],
    ['a malformed URL', () => send(`${agents()}/%zz`), 400, 'invalid_input', 'well-formed URL'],
    ['a wrong content type', () => post(agents(), '{}', 'text/plain'), 400, 'invalid_input', 'application/json'],
    ['an unknown field', () => post(agents(), '{"colour":1}'), 400, 'invalid_input', 'colour is not a field'],
    ['an unknown parameter', () => send(`${agents()}?colour=1`), 400, 'invalid_input', 'colour is not a field'],
    ['an oversized body', () => declareBody(agents(), 8 * MIB + 1), 413, 'body_too_large', '8 MiB'],
    ['an oversized upload', () => declareBody(`${workspace}/skills`, 48 * MIB + 1), 413, 'body_too_large', '48 MiB'],
    ['no token', () => fetch(stack.url + agents()), 401, 'unauthenticated', 'Bearer'],
  ])('answers %s with a problem', async (_, call, httpStatus, code, detail) => {
    const response = await call();

    expect(response.status).toBe(httpStatus);
    expect(response.headers.get('content-type')).toMatch(/^application\/problem\+json/);
    expect(await response.json()).toMatchObject({ status: httpStatus, code, detail: expect.stringContaining(detail) });
  });

  it('names the allowed methods', async () => {
    expect((await send('/api/v1/me', { method: 'DELETE' })).headers.get('allow')).toBe('GET');
  });

  it('pages by cursor, in a workspace named by its slug, while items come and go', async () => {
    const { id, slug } = await stack.owner.api.createWorkspace({ name: 'Paging' });
    const api = stack.client(stack.owner.token, id);
    const page = async (query) => (await send(`/api/v1/workspaces/${slug}/skills?limit=2${query}`)).json();
    for (const name of ['a', 'b', 'c']) await api.createSkill({ name });

    const first = await page('');
    await api.deleteSkill({ skill_id: first.items[0].id });
    await api.createSkill({ name: 'd' });
    const second = await page(`&cursor=${first.next_cursor}`);

    expect([...first.items, ...second.items].map(({ name }) => name)).toEqual(['a', 'b', 'c', 'd']);
    expect(second.next_cursor).toBeNull();
    expect(await page('&cursor=x')).toMatchObject({ errors: [{ field: 'cursor' }] });
  });

  it('sends a download as the file, or as JSON when asked, and lets no cache mix them up', async () => {
    const { id: skill_id } = await stack.owner.api.createSkill({ name: 'download' });
    const file = await stack.owner.api.putSkillFile({ skill_id, path: 'a.bin', data: 'AP8=' });
    const path = `${workspace}/skills/${skill_id}/files/${file.id}`;
    const [raw, json] = [await send(path), await send(path, { headers: { accept: 'application/json' } })];

    expect([...new Uint8Array(await raw.arrayBuffer())]).toEqual([0, 255]);
    expect(raw.headers.get('cache-control')).toBe('no-store');
    expect(await json.json()).toEqual({ media_type: 'application/octet-stream', content: 'AP8=' });
  });

  it('resumes a stream after Last-Event-ID', async () => {
    const task = await run(stack.owner.api, await stack.addAgent(machine), { call: 'Read', output: 'text' });
    const response = await send(`${workspace}/tasks/${task.id}/events`, { headers: { 'last-event-id': '1' } });
    const events = await response.text();

    expect(events.match(/^id: .*/gm)).toEqual(task.messages.slice(1).map(({ seq }) => `id: ${seq}`));
    expect(events).toMatch(/event: end\ndata: {}\n\n$/);
  });
});

describe('the descriptions of the API', () => {
  it('are served as they are published', async () => {
    const served = (file) => fetch(`${stack.url}/${file}`);

    expect(await (await served('retinue.proto')).text()).toBe(readFileSync('api/retinue.proto', 'utf8'));
    expect(await (await served('openapi.json')).json()).toEqual(JSON.parse(readFileSync('api/openapi.json', 'utf8')));
  });

  it('include a page with every operation, whose links all stay on the gateway and lead somewhere', async () => {
    const response = await fetch(`${stack.url}/docs`);
    const page = await response.text();
    const valuesOf = (attribute) =>
      [...page.matchAll(new RegExp(` ${attribute}="(.*?)"`, 'g'))].map(([, value]) => value);
    const anchors = valuesOf('id');

    expect(response.headers.get('content-security-policy')).toMatch(/^default-src 'none';/);
    expect(anchors).toEqual(expect.arrayContaining(OPERATIONS.map(({ name }) => name)));
    expect(valuesOf('(?:href|src)').filter((link) => !anchors.includes(link.slice(1)))).toEqual([
      'openapi.json',
      'retinue.proto',
    ]);
  });

  it('stay text on that page', () => {
    const document = readFileSync('api/openapi.json', 'utf8').replaceAll(/"(description|summary)": "/g, '$&<i>`<i>`');
    const page = referencePage(JSON.parse(document));

    expect(page).toContain('&#60;i&#62;<code>&#60;i&#62;</code>');
    expect(page).not.toContain('<i>');
  });
});

describe('gRPC', () => {
  it("holds each method to its operation's size limit", async () => {
    const { token, workspaceId: workspace_id } = stack.owner;
    const large = { workspace_id, name: 'large', runtime_id: machine.runtime.id, description: 'x'.repeat(9 * MIB) };

    await expect(grpc.call(createAgent, large, token)).rejects.toMatchObject({ code: status.RESOURCE_EXHAUSTED });
    await expect(grpc.call(createSkill, large, token)).rejects.toMatchObject({
      details: 'description must have at most 10000 characters',
    });
  });

  it('refuses bytes that are no message as invalid', async () => {
    const method = { path: '/retinue.v1.AgentsService/GetAgent', requestSerialize: (bytes) => bytes };
    await expect(unary(method, Buffer.from([0xff]))).rejects.toMatchObject({ code: status.INVALID_ARGUMENT });
  });
});

describe.each(['v1', 'v1alpha'])('gRPC reflection %s', (version) => {
  async function reflect(question) {
    const definition = loadSync(
      `node_modules/@grpc/reflection/build/proto/grpc/reflection/${version}/reflection.proto`,
    );
    const method = definition[`grpc.reflection.${version}.ServerReflection`].ServerReflectionInfo;
    const [answer] = await channel
      .makeBidiStreamRequest(...codec(method))
      .end(question)
      .toArray();
    return answer;
  }

  it('lists the services', async () => {
    const { listServicesResponse } = await reflect({ listServices: '*' });
    expect(new Set(listServicesResponse.service.map(({ name }) => name))).toEqual(
      new Set([...GRPC_SERVICES.keys(), 'grpc.health.v1.Health']),
    );
  });

  it('describes optional fields, maps and imports', async () => {
    const { fileDescriptorResponse } = await reflect({ fileContainingSymbol: 'retinue.v1.AgentsService' });
    const [file, ...imported] = fileDescriptorResponse.fileDescriptorProto.map((bytes) =>
      descriptor.FileDescriptorProto.decode(bytes).toJSON(),
    );
    const named = (items, wanted) => items.find(({ name }) => name === wanted);

    expect(imported.map(({ name }) => name).toSorted()).toEqual(file.dependency);
    expect(named(named(file.messageType, 'CreateAgent').field, 'model')).toMatchObject({ proto3Optional: true });
    expect(named(file.messageType, 'AgentEnv').nestedType).toMatchObject([
      { name: 'CustomEnvEntry', options: { mapEntry: true } },
    ]);
  });
});

describe('gRPC health', () => {
  it('knows the server and its services, and no other', async () => {
    for (const service of ['', 'retinue.v1.TasksService'])
      expect(await unary(healthService.Check, { service })).toEqual({ status: 'SERVING' });
    await expect(unary(healthService.Check, { service: 'other' })).rejects.toMatchObject({ code: status.NOT_FOUND });
  });

  // Last, as it stops the gateway.
  it('follows the loss of NATS, its return and the shutdown', async () => {
    const watch = channel.makeServerStreamRequest(...codec(healthService.Watch), { service: '' });
    const updates = on(watch, 'data');
    const next = async () => (await updates.next()).value[0].status;
    expect(await next()).toBe('SERVING');

    await stack.servers.servers.nats.stop('SIGKILL');
    expect(await next()).toBe('NOT_SERVING');
    await stack.servers.launch('nats');
    expect(await next()).toBe('SERVING');

    const finished = once(watch, 'status');
    const exited = stack.processes.gateway.stop();
    expect(await next()).toBe('NOT_SERVING');
    expect((await finished)[0].code).toBe(status.OK);
    expect(await exited).toBe(0);
  });
});
