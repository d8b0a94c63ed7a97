import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { seatbelt } from '../sandbox/seatbelt.js';
import { follow, isWithin } from '../system/paths.js';
import { layoutOf, mountHolding } from './layout.js';
import { sumOfFiles } from './provision.js';

const root = realpathSync(mkdtempSync(join(tmpdir(), 'retinue-layout-')));
const at = (name) => join(root, name);
const TREE = ['a', 'a/b', 'a/b/c', 'a/b/c/d', 'a/bb', 'e', 'e/f'].map(at);

beforeAll(() => {
  for (const path of TREE) mkdirSync(path);
  symlinkSync('a/b', at('near'));
  symlinkSync(at('near/c'), at('e/far'));
  symlinkSync('loop', at('loop'));
});
afterAll(() => rmSync(root, { recursive: true }));

it('follows links as the system does, and notes each', () => {
  expect(follow(at('e/far/d'))).toEqual({
    real: at('a/b/c/d'),
    isDirectory: true,
    links: [
      { place: at('e/far'), target: at('near/c') },
      { place: at('near'), target: 'a/b' },
    ],
  });
  expect([follow(at('loop')), follow(at('missing'))]).toEqual([undefined, undefined]);
});

it('keeps only the links that the mounts do not already show', () => {
  expect(layoutOf(sumOfFiles([{ readable: [at('e'), at('e/far')] }])).links).toEqual([
    { place: at('near'), target: 'a/b' },
  ]);
});

it('follows no link that lies where runs can write', () => {
  const { mounts } = layoutOf(sumOfFiles([{ writable: [at('e')], readable: [at('e/far')] }]));
  expect(mounts.map(({ place }) => place)).toEqual([at('e')]);
});

it('shows a path only by a grant that lies below all that hides it, and writes it only by a grant to write', () => {
  const some = fc.subarray(TREE);
  fc.assert(
    fc.property(some, some, some, (readable, writable, hidden) => {
      const { mounts } = layoutOf({ readable, writable, hidden, views: [] });
      for (const path of TREE) {
        const isGranted = (grants) =>
          grants.some(
            (grant) =>
              isWithin(path, grant) && !hidden.some((cover) => isWithin(path, cover) && isWithin(cover, grant)),
          );
        const kind = mountHolding(mounts, path)?.kind ?? 'hidden';
        expect(kind).toBe(isGranted(writable) ? 'writable' : isGranted(readable) ? 'readable' : 'hidden');
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

it('gives Seatbelt the same layout, with all else denied and only the given ports', () => {
  const layout = layoutOf(sumOfFiles([{ readable: [at('a')], hidden: [at('a/b')], writable: [at('a/b/c')] }]));
  const network = { enter: [], ports: [4321], ready: Promise.resolve() };
  const { command } = seatbelt({
    command: ['tool'],
    env: {},
    cwd: '/x/say "hi"/y',
    user: {},
    layout,
    homePlace: '/none',
    network,
    emptyFile: '',
  });
  const profile = command[command.indexOf('-p') + 1];
  const rules = profile.split('\n');
  expect(rules[0]).toBe('(version 1) (deny default)');
  expect(rules.filter((rule) => rule.includes(root) || rule.includes('localhost'))).toEqual([
    `(allow file-read* (subpath "${at('a')}"))`,
    `(deny file-read-data file-write* (subpath "${at('a/b')}"))`,
    `(allow file-read* file-write* (subpath "${at('a/b/c')}"))`,
    `(deny file-write-unlink (literal "${at('a/b/c')}"))`,
    `(allow network* (subpath "${at('a/b/c')}"))`,
    '(allow network-outbound (remote ip "localhost:4321"))',
  ]);
  expect(profile).toContain(String.raw`(literal "/x/say \"hi\"")`);
});
