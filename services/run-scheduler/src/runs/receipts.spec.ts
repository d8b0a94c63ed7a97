import { withCalled } from './receipts.js';

it.each([
  ['Bash', undefined],
  ['mcp__my_docs__search', undefined],
  ['mcp__my docs__search', undefined],
  ['mcp__a__b__search', undefined],
  ['mcp__my_docs_2__search', ['my_docs_2']],
  ['mcp__tracker__list__all', ['tracker']],
])('after a call of %s, lists %j as inherited, once', (tool, inherited) => {
  const given = ['my docs', 'a__b'];
  expect(withCalled(withCalled({ mcp_servers: given }, tool), tool)).toEqual({
    mcp_servers: [...given, ...(inherited ?? [])],
    inherited_mcp_servers: inherited,
  });
});
