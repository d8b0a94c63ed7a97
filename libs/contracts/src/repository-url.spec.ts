import fc from 'fast-check';
import { assertRepositoryUrl, canonicalUrl } from './repository-url.js';

function problemOf(url) {
  try {
    assertRepositoryUrl(url);
    return 'accepted';
  } catch (error) {
    if (error.code !== 'invalid_input') throw error;
    return error.message;
  }
}

it.each([
  'https://git.example.com/acme/shop.git',
  'http://git.example.com:8080/acme/shop',
  'ssh://git@git.example.com:2222/acme/shop.git',
  'git@git.example.com:acme/shop.git',
  'work:shop.git',
  'git@[2001:db8::1]:shop.git',
  'file:///srv/git/shop.git',
  '/srv/git/My Shop',
])('accepts %s', (url) => expect(problemOf(url)).toBe('accepted'));

it.each([
  ['https://ann:hunter2@git.example.com/shop', /no credentials/],
  ['https://hunter2@git.example.com/shop', /no credentials/],
  ['https://git.example.com/shop?token=hunter2', /no credentials/],
  ['ssh://git:hunter2@git.example.com/shop', /no credentials/],
  ['ann:hunter2@git.example.com:shop', /no credentials/],
  ['--upload-pack=x', /must be an https/],
  ['-x@host:shop', /must be an https/],
  ['host:-x', /must be an https/],
  ['ssh://-x/shop', /starts with "-"/],
  ['ssh://%2Dx@host/shop', /starts with "-"/],
  ['ext::x', /must be an https/],
  ['fd::3', /must be an https/],
  ['helper::https://git.example.com/shop', /must start with/],
  ['git://git.example.com/shop', /must start with/],
  ['HTTPS://git.example.com/shop', /must start with/],
  ['file://host/shop', /absolute path/],
  ['https://git.example.com', /path/],
  ['../shop', /must be an https/],
  ['/srv/shop\nx', /control/],
])('refuses %j, without repeating a secret', (url, message) => {
  expect(problemOf(url)).toMatch(message);
  expect(problemOf(url)).not.toContain('hunter2');
});

it('accepts nothing that git would read as an option or a transport helper', () => {
  const pieces = fc.constantFrom('-', 'ext', '::', ':', '/', '//', '@', 'ssh', 'https', 'host', ' ', '[', ']');
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 8 }), (parts) => {
      const url = parts.join('');
      expect(problemOf(url) === 'accepted' && /^(-|[a-z][\w+.-]*::)/.test(url)).toBe(false);
    }),
    { seed: 1, numRuns: 5_000 },
  );
});

it('takes spellings of one address for the same', () => {
  expect(canonicalUrl('https://git.example.com/shop.git/')).toBe(canonicalUrl('https://git.example.com/shop'));
  expect(canonicalUrl('file:///srv/shop/')).toBe(canonicalUrl('/srv/shop'));
  expect(canonicalUrl('/srv/shop.git')).not.toBe(canonicalUrl('/srv/shop'));
});
