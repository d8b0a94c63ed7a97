import fc from 'fast-check';
import ipaddr from 'ipaddr.js';
import { closedRanges, isPublic } from './addresses.js';
import { describeRule, matchesAny, parseHostRule } from './host-rules.js';

const OWN = ['127.0.0.1', '203.0.113.7', '2001:db8::7'];

it.each([
  ['198.51.100.1', true],
  ['2001:db8:0:1::7', true],
  ['2001:db8::8', false],
  ['2001:db8::ffff:0:0:1', false],
  ['64:ff9b::198.51.100.1', true],
  ...[
    ...OWN,
    '::ffff:203.0.113.7',
    '0.0.0.0',
    '10.1.2.3',
    '100.100.100.200',
    '169.254.0.1',
    '172.31.0.1',
    '192.168.1.1',
    '224.0.0.1',
  ].map((address) => [address, false]),
  ...[
    '::',
    '::1',
    'fe80::1',
    'fd00::1',
    '::ffff:10.0.0.1',
    '64:ff9b::10.0.0.1',
    '2002:a00:1::',
    '2130706433',
    'example.com',
  ].map((address) => [address, false]),
])('takes %s for public: %s', (address, expected) => expect(isPublic(address, OWN)).toBe(expected));

it('has a route to just the addresses that the proxy takes for public, and to those that are allowed', () => {
  const octet = fc.constantFrom(0, 1, 7, 10, 64, 100, 113, 127, 128, 168, 169, 172, 192, 203, 224, 254, 255);
  const address = fc.tuple(octet, octet, octet, octet).map((octets) => octets.join('.'));
  fc.assert(
    fc.property(fc.array(address, { maxLength: 3 }), fc.array(address), (holes, others) => {
      const ranges = closedRanges(holes, OWN).map((range) => ipaddr.parseCIDR(range));
      for (const asked of [...holes, ...others, '203.0.113.7'])
        expect(!ranges.some((range) => ipaddr.parse(asked).match(range))).toBe(
          isPublic(asked, OWN) || holes.includes(asked),
        );
    }),
    { seed: 1, numRuns: 100 },
  );
});

it.each([
  ['example.com', 'example.com', 22, true],
  ['Example.COM:443', 'example.com', 443, true],
  ['example.com:443', 'example.com', 80, false],
  ['example.com', 'a.example.com', 443, false],
  ['*.example.com', 'a.b.example.com', 443, true],
  ['*.example.com', 'example.com', 443, false],
  ['*.example.com', 'badexample.com', 443, false],
  ['*.0.1', '10.0.0.1', 443, false],
  ['[0:0::1]:80', '::1', 80, true],
])('the rule %s takes %s on port %d: %s', (rule, host, port, expected) =>
  expect(matchesAny([parseHostRule(rule)], { host, port })).toBe(expected),
);

it('reads back any rule that it writes', () => {
  const port = fc.option(fc.integer({ min: 1, max: 65_535 }), { nil: undefined });
  fc.assert(
    fc.property(fc.oneof(fc.domain(), fc.ipV4()), port, (host, number) => {
      expect(parseHostRule(describeRule({ host, port: number }))).toEqual({ host, port: number });
    }),
    { seed: 1 },
  );
});
