import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { listenAs, outcome, sharedStack, start, TEST_HOSTS, until } from '@retinue/testing';
import { ACCOUNTS, inRun, startMachine, webServer } from './set-up.js';

const get = (url) => `curl -sS --max-time 20 ${url}`;
const getDirectly = (url) => `curl -sS --max-time 20 --noproxy '*' ${url}`;
const byAddress = ({ host, port }) => `http://${TEST_HOSTS[host] ?? '127.0.0.1'}:${port}/`;
const everyWay = (site) => [site.url, byAddress(site)].flatMap((url) => [`${get(url)} --noproxy ''`, getDirectly(url)]);
const hello = ({ host }) => `hello from ${host}`;

let stack, api, open, other, registry, closed, allowed;
const sites = [];
const serve = async (host, port) => sites[sites.push(await webServer(host, port)) - 1];

beforeAll(async () => {
  stack = await sharedStack();
  ({ api } = stack.owner);
  [open, other, registry] = [
    await serve('public.test'),
    await serve('other.public.test', 80),
    await serve('registry.npmjs.org', 80),
  ];
  closed = await Promise.all(
    ['localhost', 'machine.test', 'private.test', 'link-local.test'].map((host) => serve(host)),
  );
  closed.push(await serve('private.test', 80));
  allowed = await Promise.all(['localhost', 'private.test', 'other.private.test'].map((host) => serve(host)));
});
afterAll(async () => {
  for (const site of sites) site.stop();
  await stack.stop();
});
beforeEach(() => closed.forEach((site) => (site.visits = 0)));

const allowedHosts = () => `localhost:${allowed[0].port},private.test:${allowed[1].port},other.private.test`;

describe.each(ACCOUNTS)("on %s's daemon", (account) => {
  let machine, agent;
  beforeAll(async () => {
    machine = await startMachine(stack, { account, env: { RETINUE_DAEMON_ALLOW_HOSTS: allowedHosts() } });
    agent = await stack.addAgent(machine);
  });
  afterAll(() => machine.daemon.stop());

  it('reaches a public host, with or without the proxy, by name and by address', async () => {
    expect(machine.runtime.metadata.sandbox.transparent_network).toBe(true);
    const { printed, notices } = await inRun(api, agent, ...everyWay(open), ...everyWay(other));
    expect(printed).toEqual([...Array(4).fill(hello(open)), ...Array(4).fill(hello(other))]);
    expect(notices).toEqual([]);
  });

  it('carries datagrams to a public host', async () => {
    const echo = createSocket('udp4').on('message', (text, { port, address }) => echo.send(text, port, address));
    await once(echo.bind(0, TEST_HOSTS['public.test']), 'listening');
    const send = `s.send('ping', ${echo.address().port}, 'public.test')`;
    const { printed } = await inRun(
      api,
      agent,
      `node -e "s = dgram.createSocket('udp4'); s.on('message', (m) => (console.log('' + m), s.close())); ${send}"`,
    );
    echo.close();
    expect(printed).toEqual(['ping']);
  });

  it('reaches neither the machine nor a private address, and says how to allow one', async () => {
    const { printed, notices } = await inRun(api, agent, ...closed.flatMap(everyWay));
    expect(printed.join('\n')).not.toContain('hello');
    expect(closed.map(({ visits }) => visits)).toEqual(closed.map(() => 0));
    expect(notices).toContainEqual(expect.stringContaining(`--allow-host private.test:${closed[2].port}`));
    expect(notices).toContainEqual(expect.stringContaining(`--allow-host localhost:${closed[0].port}`));
  });

  it('cannot give itself a route, or send past its routes', async () => {
    const bound = closed.map(
      (site) => `curl -sS --connect-timeout 0.3 --noproxy '*' --interface 'if!tap0' ${byAddress(site)}`,
    );
    const gateway = ['240.1.0.2', '240.1.0.3'].map(
      (address) => `${getDirectly(`http://${address}:${closed[0].port}/`)} --connect-timeout 0.3`,
    );
    const { printed } = await inRun(api, agent, 'grep CapEff /proc/self/status', ...bound, ...gateway);
    expect(printed[0]).toMatch(/CapEff:\s+0{16}/);
    expect(closed.map(({ visits }) => visits)).toEqual(closed.map(() => 0));
  });

  it('sends no datagram to the machine, by multicast either', async () => {
    const heard = [];
    const listener = createSocket('udp4').on('message', (text) => heard.push(String(text)));
    await once(listener.bind(0), 'listening');
    const targets = ['224.0.0.1', '255.255.255.255', TEST_HOSTS['machine.test'], TEST_HOSTS['public.test']];
    const send = `s.setBroadcast(true); s.setMulticastTTL(9); for (const to of ${JSON.stringify(targets)}) await new Promise((sent) => s.send(to, ${listener.address().port}, to, sent))`;
    await inRun(
      api,
      agent,
      `node -e 's = dgram.createSocket("udp4").bind(0, "240.1.0.100", async () => { ${send}; setTimeout(() => s.close(), 100) })'`,
    );
    await until('the last one', () => heard.includes(targets.at(-1)));
    listener.close();
    expect(heard).toEqual([targets.at(-1)]);
  });

  it("reaches what the machine's owner allows, at the same address", async () => {
    const { printed } = await inRun(
      api,
      agent,
      ...allowed.flatMap(({ url }) => [get(url), getDirectly(url)]),
      getDirectly(byAddress(allowed[0])),
    );
    expect(printed).toEqual([...allowed.flatMap((site) => [hello(site), hello(site)]), hello(allowed[0])]);
  });

  it('gives two runs a port 3000 each', async () => {
    const [gate, ...listening] = [stack.standIns.gate(), stack.standIns.milestone(), stack.standIns.milestone()];
    const tasks = await Promise.all(
      listening.map(({ touch }, index) => {
        const server = `http.createServer((_, r) => r.end('server ${index}')).listen(3000, () => fs.writeFileSync('${touch}', ''))`;
        return start(api, agent, { shell: `node -e "${server}" > /dev/null 2>&1 &` }, gate, {
          shell: get('http://localhost:3000/'),
        });
      }),
    );
    await until('both to listen', () => listening.every((milestone) => milestone.isReached()));
    gate.open();
    const ended = await Promise.all(tasks.map((task) => outcome(api, task)));
    expect(ended.map(({ outputs }) => outputs[1])).toEqual(['server 0', 'server 1']);
  });

  it('keeps a restricted agent to Retinue, the registries and its own hosts', async () => {
    const restricted = await stack.addAgent(machine, {
      network: 'restricted',
      allowed_hosts: [`public.test:${open.port}`, 'private.test', 'link-local.test'],
    });
    other.visits = 0;
    const { printed, notices, receipt } = await inRun(
      api,
      restricted,
      ...[open, registry].flatMap(({ url }) => [get(url), getDirectly(url)]),
      'retinue task list --output json > /dev/null && echo served',
      'getent hosts other.public.test || echo unknown',
      ...[other, ...closed].flatMap(everyWay),
    );
    expect(printed.slice(0, 6)).toEqual([
      hello(open),
      hello(open),
      hello(registry),
      hello(registry),
      'served',
      'unknown',
    ]);
    expect([other, ...closed].map(({ visits }) => visits)).toEqual([0, ...closed.map(() => 0)]);
    expect(notices).toContainEqual(expect.stringContaining('agent update AGENT --allow-host other.public.test'));
    expect(receipt.sandbox).toMatchObject({ network: 'restricted', machine_hosts: allowedHosts().split(',') });
  });
});

it("goes through the machine's own proxy, which is no way to a private address and whose password stays outside", async () => {
  const seen = [];
  const note = ({ url, headers }) => seen.push(`${url} ${atob(headers['proxy-authorization'].slice(6))}`);
  const proxy = createServer((request, response) => (note(request), response.end('from the proxy'))).on(
    'connect',
    (request, socket) => {
      note(request);
      const outer = connect(open.port, 'public.test', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
      socket.pipe(outer).pipe(socket);
    },
  );
  const url = `http://owner:proxy-password@private.test:${await listenAs('private.test', proxy)}`;
  const machine = await startMachine(stack, { env: { HTTP_PROXY: url, HTTPS_PROXY: url } });
  const { printed } = await inRun(
    api,
    await stack.addAgent(machine),
    get(open.url),
    `${get(open.url)} --proxytunnel`,
    get(closed[2].url),
    'env | grep -c password',
  );
  await machine.daemon.stop();
  proxy.close().closeAllConnections();
  expect(printed).toEqual(['from the proxy', hello(open), expect.stringContaining('--allow-host'), '0']);
  expect(seen).toEqual([open.url, `public.test:${open.port}`].map((target) => `${target} owner:proxy-password`));
});

it('restricts every run on a machine that requires it', async () => {
  const machine = await startMachine(stack, { env: { RETINUE_DAEMON_NETWORK: 'restricted' } });
  const { printed } = await inRun(api, await stack.addAgent(machine), get(open.url), get(registry.url));
  await machine.daemon.stop();
  expect(printed).toEqual([expect.stringContaining('network is restricted'), hello(registry)]);
});

it('serves the web through the daemon alone where packets cannot be carried', async () => {
  const machine = await startMachine(stack, { prepare: (made) => made.installTool('slirp4netns', '/bin/false') });
  const { printed } = await inRun(
    api,
    await stack.addAgent(machine),
    get(open.url),
    getDirectly(other.url),
    getDirectly(closed[4].url),
  );
  await machine.daemon.stop();
  expect(machine.runtime.metadata.sandbox).toMatchObject({
    transparent_network: false,
    guarantees: expect.arrayContaining(['network']),
  });
  expect(printed).toEqual([hello(open), hello(other), expect.stringContaining('Could not resolve')]);
});

it('reaches all of those with --isolation none', async () => {
  const machine = await startMachine(stack, { env: { RETINUE_DAEMON_ISOLATION: 'none' } });
  const { printed } = await inRun(api, await stack.addAgent(machine), ...closed.map(({ url }) => get(url)));
  await machine.daemon.stop();
  expect(printed).toEqual(closed.map(hello));
});
