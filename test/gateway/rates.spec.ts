import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createClient, nodeTransport } from '@retinue/client';
import { OPERATIONS, pathFields, RATES } from '@retinue/contracts';
import { GrpcClient, ownPort, refusal, until } from '@retinue/testing';
import pg from 'pg';
import { to, useTeam } from '../collab/set-up.js';

const team = useTeam({});
/** Gateways beside the stack's own: one has the default rates, one a hundredth of them, and one a burst of a single call. */
let usual, slow, strict, grpc;

async function addGateway(factor) {
  const [port, grpcPort] = [await ownPort(), await ownPort()];
  const env = {
    RETINUE_PORT: String(port),
    RETINUE_GRPC_PORT: String(grpcPort),
    RETINUE_RATE_FACTOR: factor,
  };
  await team.stack.startService('gateway', env);
  const serverUrl = `http://127.0.0.1:${port}`;
  const client = (token, options = { retries: false }) =>
    createClient({ serverUrl, token, workspaceId: team.ann.workspaceId, transport: nodeTransport, ...options });
  return { url: serverUrl, grpcAddress: `127.0.0.1:${grpcPort}`, client };
}

beforeAll(async () => {
  usual = await addGateway(undefined);
  slow = await addGateway('0.01');
  strict = await addGateway('0.001');
  grpc = new GrpcClient(strict.grpcAddress);
});
afterAll(() => grpc?.close());

const times = (count, call) => Promise.all(Array.from({ length: count }, () => refusal(call())));
const countOf = (outcomes, wanted) => outcomes.filter((outcome) => outcome === wanted).length;

it('holds every operation to a rate, which REST and gRPC share, and says how long to wait', async () => {
  const answers = {};
  for (const operation of OPERATIONS) {
    const token = randomUUID();
    const path = pathFields(operation).reduce((text, name) => text.replace(`{${name}}`, randomUUID()), operation.path);
    const send = async () => {
      const response = await fetch(strict.url + path, {
        method: operation.method,
        headers: { authorization: `Bearer ${token}` },
      });
      return [response.status, (await response.json()).code, Number(response.headers.get('retry-after')) > 0];
    };
    const [[first], second] = [await send(), await send()];
    const overGrpc =
      operation.kind === 'stream' ? grpc.stream(operation, {}, token).next() : grpc.call(operation, {}, token);
    const { code, metadata } = await overGrpc.catch((error) => error);
    const [[name], [seconds]] = ['retinue-error-code', 'retry-after'].map((key) => metadata.get(key));
    answers[operation.name] = [first === 429, second, [code, name, Number(seconds) > 0]];
  }
  const refused = [false, [429, 'rate_limited', true], [8, 'rate_limited', true]];
  expect(answers).toEqual(Object.fromEntries(OPERATIONS.map(({ name }) => [name, refused])));
});

it('has the rates that the limits table states', () => {
  const rows = readFileSync('docs/limits.md', 'utf8').replaceAll(/ +/g, ' ');
  const stated = ({ perSecond, burst }) => `${perSecond} a second, ${burst.toLocaleString('en')} at once`;
  for (const { person, run } of Object.values(RATES)) expect(rows).toContain(`| ${stated(person)} | ${stated(run)} |`);
});

it('stops a run that files issues in a loop, and leaves its reads and its originator alone', async () => {
  const run = await team.take(await team.issue(to(await team.agent())));
  const api = usual.client(run.token);
  const outcomes = await times(300, () => api.createIssue({ title: 'Again' }));
  const filed = countOf(outcomes, 'accepted');
  expect(filed).toBeGreaterThanOrEqual(120);
  expect(filed).toBeLessThan(200);
  expect(countOf(outcomes, 'rate_limited')).toBe(300 - filed);
  expect((await api.listIssues({ search: 'Again' })).total).toBe(filed);
  expect(await refusal(usual.client(team.ann.token).createIssue({ title: 'Mine' }))).toBe('accepted');
});

it('gives a person’s tokens three times the rate of one, however many there are, and then asks no service', async () => {
  const person = await team.stack.addPerson();
  const tokens = [];
  for (let index = 0; index < 6; index += 1)
    tokens.push((await person.api.createToken({ name: `Token ${index}` })).token);
  const outcomes = [];
  for (const token of tokens) outcomes.push(await refusal(strict.client(token).getMe()));
  expect(outcomes).toEqual([...Array(3).fill('accepted'), ...Array(3).fill('rate_limited')]);

  const asked = team.nats.subscribe('query.access.authenticatePerson');
  await team.nats.flush();
  for (const token of tokens) expect(await refusal(strict.client(token).getMe())).toBe('rate_limited');
  await strict.client(team.bo.token).getMe();
  const { value: first } = await asked[Symbol.asyncIterator]().next();
  asked.unsubscribe();
  expect(first.json().input.token).toBe(team.bo.token);
});

it('lets others sign in from an address where a loop tries one account', async () => {
  const [password, email] = ['a long enough password', `${randomUUID()}@example.com`];
  const person = await team.stack.addPerson();
  await person.api.setPassword({ password });
  const nobody = slow.client(undefined);
  const outcomes = [];
  for (let index = 0; index < 20; index += 1)
    outcomes.push(
      await refusal(nobody.signInWithPassword({ email: index % 2 ? email.toUpperCase() : email, password })),
    );
  expect(outcomes).toEqual(['unauthenticated', ...Array(19).fill('rate_limited')]);
  expect((await nobody.signInWithPassword({ email: person.email, password })).user.id).toBe(person.id);
});

it('counts a long reply as several reads', async () => {
  const { id: issue_id } = await team.issue({ description: '长'.repeat(100_000) });
  const api = strict.client((await team.stack.addPerson()).token);
  await api.getIssue({ issue_id });
  // One read is worth 10 s here.
  expect((await api.getMe().catch((error) => error)).retryAfter).toBeGreaterThan(30);
});

it('has the client and the CLI wait as long as they are told, and then go on', async () => {
  const run = await team.take(await team.issue(to(await team.agent())));
  const search = (api) => api.listIssues({ search: 'nothing' });
  const waits = [];
  const patient = usual.client(run.token, { onThrottled: (seconds) => waits.push(seconds) });
  await times(RATES.search.run.burst, () => search(usual.client(run.token)));
  await until('the client to wait', async () => (await search(patient)) && waits.length > 0);
  expect(waits).toEqual([1]);

  const env = {
    RETINUE_SERVER_URL: strict.url,
    RETINUE_TOKEN: team.admin.token,
    RETINUE_WORKSPACE_ID: team.admin.workspaceId,
  };
  await strict.client(team.admin.token).getMe();
  const cli = team.stack.addMachine().launch(['issue', 'list'], env);
  await cli.prints(/passed its rate\. Waiting \d+ s/);
  await cli.stop();
});

it('runs one search at a time for a person, so that slow ones leave the database to everyone else', async () => {
  const outsider = await team.stack.addOutsider();
  const blocker = new pg.Client(team.stack.address.stores.RETINUE_DATABASE_URL);
  await blocker.connect();
  try {
    // A search takes as long as this lock is held.
    await blocker.query('BEGIN; LOCK collab.issues');
    const searches = times(12, () => team.api.listIssues({ search: 'slow' }));
    const held = "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%ILIKE%'";
    await until('a search to begin', async () => (await team.stack.sql(held)).length > 0);
    expect((await outsider.api.listSquads()).items).toEqual([]);
    expect((await team.stack.sql(held)).length).toBeLessThanOrEqual(2);
    await blocker.query('ROLLBACK');
    expect(countOf(await searches, 'accepted')).toBe(12);
  } finally {
    await blocker.end();
  }
});
