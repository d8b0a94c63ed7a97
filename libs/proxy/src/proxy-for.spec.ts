import fc from 'fast-check';
import { proxyFor } from './proxy-for.js';

const PROXY = 'http://proxy.example:3128/';

it.each([
  ['https://a.example', { HTTPS_PROXY: PROXY }, PROXY],
  ['wss://a.example', { https_proxy: ' proxy.example:3128\r' }, PROXY],
  ['http://a.example', { HTTPS_PROXY: PROXY }, undefined],
  ['ws://a.example', { HTTP_PROXY: PROXY }, PROXY],
  ['http://a.example', { HTTP_PROXY: '', ALL_PROXY: 'socks5h://proxy.example' }, 'socks5h://proxy.example'],
])('sends %s with %j through %s', (url, env, proxy) => {
  expect(proxyFor(new URL(url), env)?.href).toBe(proxy);
});

it.each([
  ['localhost:8080', '', true],
  ['127.0.0.2', '', true],
  ['[::1]', '', true],
  ['git.corp.example', 'Corp.Example', true],
  ['corp.example.', 'other, .corp.example', true],
  ['git.corp.example', '*.corp.example', true],
  ['notcorp.example', 'corp.example', false],
  ['corp.example', 'corp.example:443', true],
  ['corp.example:8443', 'corp.example:443', false],
  ['10.2.3.4', '10.0.0.0/8', true],
  ['11.2.3.4', '10.0.0.0/8,2.3.4', false],
  ['[fd00::1]', 'fd00::/8', true],
  ['[fd00::1]:8443', '[fd00::1]:8443', true],
  ['a.example', '*', true],
])('reaches %s with NO_PROXY=%j directly: %s', (host, NO_PROXY, isDirect) => {
  expect(!proxyFor(new URL(`https://${host}`), { HTTPS_PROXY: PROXY, NO_PROXY })).toBe(isDirect);
});

it('names the variable that holds no proxy, and not its password', () => {
  expect(() => proxyFor(new URL('https://a.example'), { https_proxy: 'ftp://me:hunter2@proxy.example' })).toThrow(
    /^HTTPS_PROXY must be the URL of an HTTP or SOCKS proxy, such as http:\/\/proxy.example:3128\.$/,
  );
});

it('keeps to a good entry of NO_PROXY, whatever stands beside it', () => {
  const entry = fc.oneof(fc.string(), fc.stringMatching(/^10\.0\.0\.0\/[-\d.x]{0,4}$/));
  fc.assert(
    fc.property(entry, (other) => {
      const env = { HTTPS_PROXY: PROXY, NO_PROXY: `${other},10.1.0.0/16` };
      expect(proxyFor(new URL('https://10.1.2.3'), env)).toBeUndefined();
    }),
    { seed: 7 },
  );
});
