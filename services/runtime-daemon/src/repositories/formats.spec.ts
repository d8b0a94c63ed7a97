import { execFileSync } from 'node:child_process';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { settingsIn, settingsText } from './config-file.js';
import { resolveRelative } from './named-addresses.js';
import { PacketReader, section } from './packets.js';
import { isAllowed, refusalOfRef } from './push-rules.js';

const textOf = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => parts.join(''));

it('writes any setting so that git reads just that back', () => {
  const awkward = ['"', '\\', ']', '[', '#', ';', ' ', '.', '=', 'é', 'x'];
  const setting = fc.tuple(
    textOf(...awkward).map((name) => `url.a${name}.insteadof`),
    textOf(...awkward, '\n', '\t'),
  );
  const settings = fc.sample(setting, { seed: 1, numRuns: 500 });
  const listed = execFileSync('git', ['config', '--file', '-', '--null', '--list'], { input: settingsText(settings) });
  expect(settingsIn(listed.toString())).toEqual(settings);
});

it('reads packets, and leaves what follows them, wherever the stream is cut', async () => {
  const lines = fc.array(textOf('0000', 'é', '\0', ' ', 'x'));
  await fc.assert(
    fc.asyncProperty(lines, fc.uint8Array(), fc.integer({ min: 1, max: 20 }), async (sent, pack, size) => {
      const bytes = Buffer.concat([section(sent), pack]);
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        bytes.subarray(at * size, (at + 1) * size),
      );
      const reader = new PacketReader(Readable.from(chunks));
      expect(await reader.section(100)).toEqual(sent);
      expect([...(await buffer(reader.rest()))]).toEqual([...pack]);
    }),
    { seed: 1 },
  );
});

it.each([
  ['zzzz', /not in git's format/],
  ['0002', /not in git's format/],
  ['0009ab', /ended too soon/],
  ['0005a0005b0005c0000', /more than 2 lines/],
])('refuses the request %j', (sent, message) =>
  expect(new PacketReader(Readable.from([Buffer.from(sent)])).section(2)).rejects.toThrow(message),
);

it('takes a star in --allow-push for any characters', () => {
  fc.assert(
    fc.property(textOf('a', 'b', '/', '*'), textOf('a', 'b', '/'), (pattern, name) => {
      const expected = new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(name);
      expect(isAllowed({ branch: '', patterns: [pattern] }, `refs/heads/${name}`)).toBe(expected);
    }),
    { seed: 1, numRuns: 5_000 },
  );
});

it.each(['refs/tags/v1', 'HEAD', 'refs/heads/a:refs/tags/b', 'refs/heads/*', 'refs/heads/../tags/v1'])(
  'refuses %s where every branch is allowed',
  (name) => expect(refusalOfRef({ branch: 'own', patterns: ['*'] }, name)).toMatch(/refused/),
);

it.each([
  ['https://example.com/acme/shop.git/', '../lib.git', 'https://example.com/acme/lib.git'],
  ['git@example.com:acme/shop.git', '../../other/lib', 'git@example.com:other/lib'],
  ['git@example.com:shop.git', '../lib.git', 'git@example.com:lib.git'],
  ['/srv/shop', './lib/', '/srv/shop/lib'],
  ['/srv/shop', 'host:lib', 'host:lib'],
])('finds the submodule of %s at %s', (base, url, expected) => expect(resolveRelative(base, url)).toBe(expected));
