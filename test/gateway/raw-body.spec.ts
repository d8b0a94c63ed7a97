import { createHmac } from 'node:crypto';
import { Field, object, OPERATIONS, operationsOf, RawRequest, text } from '@retinue/contracts';
import Fastify from 'fastify';
import { Calls } from '../../services/gateway/src/calls.js';
import { RateLimiter } from '../../services/gateway/src/rate-limiter.js';
import { sendProblem } from '../../services/gateway/src/rest/problems.js';
import { RestRoutes } from '../../services/gateway/src/rest/rest-routes.js';
import { GatewaySettings } from '../../services/gateway/src/settings.js';
import { Servers, serviceOf } from '../events/services.js';

class Delivery extends RawRequest {
  @Field(text()) hook: string;
}

class Seen {
  @Field(text()) hook: string;
  @Field(text()) signature: string;
  @Field(object()) headers: object;
}

const receive = operationsOf('repos', 'Hooks').call('receive', {
  summary: 'Take a signed request',
  route: 'POST /hooks/{hook}',
  who: 'anyone',
  rawBody: { headers: ['x-signature', 'x-unsent'] },
  maxBodyBytes: 1_024,
  input: Delivery,
  output: Seen,
});
OPERATIONS.push(receive);

const sign = (bytes) => createHmac('sha256', 'secret').update(bytes).digest('hex');
const hooks = serviceOf('repos', [
  [receive, ({ hook, body, headers }) => ({ hook, headers, body, signature: sign(Buffer.from(body, 'base64')) })],
]);
const limiter = new RateLimiter(new GatewaySettings());
let servers, http, url;

beforeAll(async () => {
  servers = await Servers.start();
  await servers.run(hooks);
  const { bus } = servers;
  http = Fastify().setErrorHandler((error, _, reply) => sendProblem(reply, error, bus.log));
  new RestRoutes({ httpAdapter: { getInstance: () => http } }, new Calls(bus), bus, limiter).onModuleInit();
  url = `${await http.listen({ host: '127.0.0.1', port: 0 })}/api/v1/hooks/forge`;
});
afterAll(async () => {
  await http?.close();
  limiter.onModuleDestroy();
  await servers?.stop();
});

it.each([
  ['application/json', '{ "b":1.0,\n"a":"\\u00e9" }'],
  ['application/json', '{ not JSON'],
  ['application/x-www-form-urlencoded', 'a=%20+b'],
  ['text/plain', Buffer.from([0, 0xff, 0xc3])],
  ['application/json', ''],
])('gives the handler the exact bytes of %s %j, and only the named headers', async (type, body) => {
  const headers = { 'Content-Type': type, 'X-Signature': sign(body), Cookie: 'private=1' };
  const response = await fetch(`${url}?body=forged&headers=forged`, { method: 'POST', headers, body });
  expect(await response.json()).toEqual({
    hook: 'forge',
    signature: sign(body),
    headers: { 'x-signature': sign(body) },
  });
});

it("refuses a body over the contract's limit", async () => {
  const response = await fetch(url, { method: 'POST', body: 'x'.repeat(1_025) });
  expect(await response.json()).toMatchObject({ code: 'body_too_large' });
});
