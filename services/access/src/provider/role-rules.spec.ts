import fc from 'fast-check';
import { readRoleRules, rulesMetBy } from './role-rules.js';

it('reads back any rules, however they are spaced and separated', () => {
  const rule = fc.record({
    kind: fc.constant('group'),
    value: fc.stringMatching(/^[\w/][\w ,=/:-]{0,20}\w$/),
    slug: fc.stringMatching(/^[a-z0-9-]{1,10}$/),
    role: fc.constantFrom('owner', 'admin', 'member'),
  });
  fc.assert(
    fc.property(
      fc.array(rule),
      fc.constantFrom(';', '\r\n', ' ;\n'),
      fc.constantFrom('', ' '),
      (rules, between, gap) => {
        const lines = rules.map(({ value, slug, role }) =>
          ['Group:', value, '=', slug.toUpperCase(), ':', role].join(gap),
        );
        expect(readRoleRules(`\uFEFF${lines.join(between)}${between}`)).toEqual(rules);
      },
    ),
    { seed: 1 },
  );
});

it.each([
  'leads=main:admin',
  'group:leads=main:boss',
  'group:=main:admin',
  'domain:*=main:member',
  'group:a=main:admin, group:b=main:member',
])('refuses %s', (text) => {
  expect(() => readRoleRules(text)).toThrow('RETINUE_OIDC_ROLES has');
});

it.each([
  ['a@example.com', [], ['domain']],
  ['a@sub.example.com', ['leads'], []],
  ['"a@example.com"@other.example', ['Leads'], ['group']],
])('%s in %j meets the rules %j', (email, groups, kinds) => {
  const rules = readRoleRules('domain:@Example.com=main:member; group:Leads=main:admin');
  expect(rulesMetBy({ email, groups }, rules).map(({ kind }) => kind)).toEqual(kinds);
});
