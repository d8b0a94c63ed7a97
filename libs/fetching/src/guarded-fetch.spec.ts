import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { withGuardedFetch } from './guarded-fetch.js';

let connections;
let respond;
let server;
let port;

beforeEach(async () => {
  connections = 0;
  respond = (_, response) => response.end('hello');
  server = createServer((request, response) => respond(request, response)).on('connection', () => connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  ({ port } = server.address());
});
afterEach(() => server.close().closeAllConnections());

const get = (url, options) =>
  withGuardedFetch({ allowedNetworks: ['127.0.0.1'], ...options }, 'url', (fetch) => fetch(url, { maxBytes: 1000 }));
const redirect = (response, location) => response.writeHead(302, { location }).end();

it.each(['127.0.0.1', 'localhost', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]'])(
  'connects to %s only when it is allowed',
  async (host) => {
    await expect(get(`http://${host}:${port}/`, { allowedNetworks: [] })).rejects.toThrow('private or local address');
    expect(connections).toBe(0);
    expect((await get(`http://${host}:${port}/`)).body.toString()).toBe('hello');
  },
);

it('checks where a redirect leads', async () => {
  let reached = false;
  const inner = createServer((_, response) => response.end()).on('connection', () => (reached = true));
  await once(inner.listen(0, '127.0.0.2'), 'listening');
  respond = (_, response) => redirect(response, `http://127.0.0.2:${inner.address().port}/`);
  try {
    await expect(get(`http://127.0.0.1:${port}/`)).rejects.toThrow('private or local address');
    expect(reached).toBe(false);
  } finally {
    inner.close();
  }
});

it('follows five redirects and no more', async () => {
  respond = ({ url }, response) => (url === '/0' ? response.end('end') : redirect(response, `/${url.slice(1) - 1}`));
  expect((await get(`http://127.0.0.1:${port}/5`)).body.toString()).toBe('end');
  await expect(get(`http://127.0.0.1:${port}/6`)).rejects.toThrow('redirects more than 5 times');
});

it.each([
  ['other than an http or https URL', (response) => redirect(response, 'data:,x')],
  ['over 1,000 bytes', (response) => response.writeHead(200, { 'content-length': 1001 }).write('x')],
  ['over 1,000 bytes', (response) => response.write('x'.repeat(1001))],
  ['over 1,000 bytes', (response) => response.setHeader('content-encoding', 'gzip').end(gzipSync('x'.repeat(9000)))],
  ['could not be fetched (UND_ERR_SOCKET)', (response) => response.destroy()],
])('refuses an answer with: %s', async (message, answer) => {
  respond = (_, response) => answer(response);
  await expect(get(`http://127.0.0.1:${port}/?token=x`)).rejects.toThrow(message);
});

it('gives up on an answer that never ends', async () => {
  respond = (_, response) => response.write('x');
  await expect(get(`http://127.0.0.1:${port}/`, { timeoutMs: 100 })).rejects.toThrow('took more than 0.1 s');
});

it('takes only http(s), without credentials', async () => {
  await expect(get(`ftp://127.0.0.1:${port}/`)).rejects.toThrow('url must be an http or https URL');
  await expect(get(`http://a:b@127.0.0.1:${port}/`)).rejects.toThrow('without a user name or password');
});
