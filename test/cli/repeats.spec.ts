import { randomUUID } from 'node:crypto';
import { createServer, request as forward } from 'node:http';
import { listenOnLoopback, ownPort, run, sharedStack, until } from '@retinue/testing';

let stack, api, machine, agent, env;
/** The proxy passes every request on. It then cuts off, or holds back, so many replies to writes at this path. */
let loss;

const proxy = createServer((request, response) => {
  const { method, headers, url } = request;
  const passed = forward(stack.url + url, { method, headers }, (reply) => {
    if (method === 'GET' || !url.endsWith(loss.path) || loss.count === 0)
      return reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    loss.count -= 1;
    reply.resume();
    return loss.isSilent || response.destroy();
  });
  request.pipe(passed);
});

beforeAll(async () => {
  stack = await sharedStack();
  ({ api } = stack.owner);
  machine = await stack.startDaemon();
  agent = await stack.addAgent(machine);
  env = { RETINUE_SERVER_URL: await listenOnLoopback(proxy), RETINUE_TOKEN: stack.owner.token };
});
afterAll(() => {
  proxy.close().closeAllConnections();
  return stack?.stop();
});

const cli = (...args) => machine.cli(args, { env });
const countOf = async (title) => (await api.listIssues({ search: title })).total;

it('sends a write again by itself when one reply is lost', async () => {
  const title = randomUUID();
  loss = { path: '/issues', count: 1 };
  expect((await cli('issue', 'create', '--title', title, '--output', 'json')).json()).toMatchObject({ title });
  expect([loss.count, await countOf(title)]).toEqual([0, 1]);
});

it('adds nothing when a command that got no reply is run again, and acts anew after that', async () => {
  const title = randomUUID();
  loss = { path: '/issues', count: 3 };
  expect((await cli('issue', 'create', '--title', title)).exitCode).toBe(2);
  expect(await cli('issue', 'create', '--title', title, '--debug')).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining('got no reply'),
  });
  expect(await countOf(title)).toBe(1);
  await cli('issue', 'create', '--title', title);
  expect(await countOf(title)).toBe(2);
});

it('repeats no earlier step of such a command', async () => {
  loss = { path: '/messages', count: 3 };
  const send = () => cli('chat', 'send', agent.id, '--message', 'Hello.');
  expect([(await send()).exitCode, (await send()).exitCode]).toEqual([2, 0]);
  expect((await api.listChats()).items).toHaveLength(1);
  expect((await api.listTasks({ agent_id: agent.id })).items).toHaveLength(1);
});

it('adds nothing when a command was interrupted while it waited', async () => {
  const title = randomUUID();
  loss = { path: '/issues', count: 1, isSilent: true };
  const waiting = machine.launch(['issue', 'create', '--title', title], env);
  await until('the reply to be held back', () => loss.count === 0);
  await waiting.stop('SIGINT');
  expect([(await cli('issue', 'create', '--title', title)).exitCode, await countOf(title)]).toEqual([0, 1]);
});

it('makes a change of settings again, since someone may have undone it', async () => {
  const { id: issue_id } = await api.createIssue({ title: 'First' });
  loss = { path: issue_id, count: 3 };
  const rename = () => cli('issue', 'update', issue_id, '--title', 'Second');
  expect((await rename()).exitCode).toBe(2);
  await api.updateIssue({ issue_id, title: 'First' });
  await rename();
  expect((await api.getIssue({ issue_id })).title).toBe('Second');
});

it('keeps the key inside a run too', async () => {
  const create = `retinue --server-url http://127.0.0.1:${await ownPort()} issue create --title Again 2>&1`;
  const { outputs } = await run(api, await stack.addAgent(machine), { shell: create }, { shell: create });
  expect(outputs).toEqual([expect.stringMatching(/^Error: Cannot reach/), expect.stringContaining('got no reply')]);
});
