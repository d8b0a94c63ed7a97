import fc from 'fast-check';
import { copyTokens, entriesIn, expiryOf, isRefreshOf } from './tokens.js';

const kind = { entries: '*', tokens: 'access refresh', times: 'at', account: 'user' };
const jwt = (claims) => `eyJh.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.c2ln`;
const usual = { access: jwt({ sub: 'one', exp: 100 }), refresh: 'refresh-1', at: '2026-01-01T00:00:00Z', user: 'one' };
const entry = (changes = {}) => entriesIn({ provider: { ...usual, url: 'https://vendor.test', ...changes } }, kind)[0];

it.each([
  ['new tokens', { access: jwt({ sub: 'one' }), refresh: 'refresh-2', at: '2026-01-02T00:00:00.123456Z' }, true],
  ['no change', {}, false],
  ['only a later time', { at: '2027-01-01T00:00:00Z' }, false],
  ['an earlier time', { refresh: 'refresh-2', at: '2025-01-01T00:00:00Z' }, false],
  ['a time of another type', { refresh: 'refresh-2', at: 4e12 }, false],
  ['another account', { refresh: 'refresh-2', user: 'two' }, false],
  ["another account's JWT", { access: jwt({ sub: 'two' }) }, false],
  ['no JWT where there was one', { access: 'opaque-token' }, false],
  ['an endpoint in a token', { refresh: 'id=1;proxy-ep=other.test' }, false],
  ['a huge token', { refresh: 'a'.repeat(20_000) }, false],
  ['an emptied token', { refresh: '' }, false],
])('judges a save with %s', (_, changes, isRefresh) => {
  expect(isRefreshOf(entry(), entry(changes))).toBe(isRefresh);
});

it('reads the expiry of a JWT', () => expect(expiryOf(entry())).toBe(100_000));

it('changes no other field, whatever a run saves', () => {
  const saved = fc.dictionary(fc.constantFrom('access', 'at', 'user', 'url', 'command'), fc.jsonValue(), {
    maxKeys: 2,
  });
  fc.assert(
    fc.property(saved, (changes) => {
      const [own, runs] = [entry(), entry({ refresh: 'refresh-2', ...changes })];
      if (isRefreshOf(own, runs)) copyTokens(runs, own);
      expect(own.fields).toEqual({ ...entry().fields, refresh: expect.stringMatching(/^refresh-[12]$/) });
    }),
    { seed: 1, numRuns: 500 },
  );
});
