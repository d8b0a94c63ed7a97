import fc from 'fast-check';
import { readNumber, writeNumber } from './numbers.js';

it.each([
  ['tokens', '200m', 200_000_000],
  ['tokens', ' 1.1 M ', 1_100_000],
  ['tokens', '.5b', 500_000_000],
  ['tokens', '1,500,000', 1_500_000],
  ['dollars', '$2.50', 2.5],
  ['dollars', '0', 0],
  ['whole', '007', 7],
])('reads %s from %j as %d', (kind, text, value) => {
  expect(readNumber(kind, text)).toBe(value);
});

it.each([
  ['tokens', ['1,5', '1,5m', '0,500', '1.5', '1.500', '1.2345k', '200x', '2e6', '1 000', '-1', '', 'm', '9999999b']],
  ['dollars', ['1,5', '1,500', '1.2.3', '2k', '5€', '1e3', '-1', '.', '', '9'.repeat(400)]],
  ['whole', ['1,5', '1.5', '3k', '0x10', '1e1', '-1', '', '9007199254740993']],
])('refuses as %s each of %j', (kind, texts) => {
  expect(texts.filter((text) => readNumber(kind, text) !== undefined)).toEqual([]);
});

it('reads back every number that it writes', () => {
  fc.assert(
    fc.property(fc.maxSafeNat(), fc.nat(), fc.nat(12), (count, digits, places) => {
      const dollars = Number(`${digits}e-${places}`);
      for (const [kind, value] of Object.entries({ whole: count, tokens: count, dollars }))
        expect(readNumber(kind, writeNumber(kind, value))).toBe(value);
    }),
    { seed: 1, numRuns: 300 },
  );
});
