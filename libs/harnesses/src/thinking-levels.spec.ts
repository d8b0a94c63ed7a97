import { withUsableLevels } from './thinking-levels.js';

const [named, bare, unknown] = [
  { thinking_levels: ['low'] },
  { thinking_levels: [] },
  { thinking_levels: [], thinking_levels_unknown: true },
];
const fixed = { thinking_levels: ['low', 'high'] };

it.each([
  ['has none', undefined, [named, unknown], [bare, bare]],
  ['has them by model', 'per-model', [named, bare, unknown], [named, bare, unknown]],
  ['has a fixed set and narrows it', fixed.thinking_levels, [named, bare, unknown], [named, bare, fixed]],
  ['has a fixed set and lists none', fixed.thinking_levels, [bare, unknown], [fixed, fixed]],
])('offers the right levels for a tool that %s', (_, thinkingLevels, listed, offered) => {
  expect(withUsableLevels(listed, { thinkingLevels })).toEqual(offered);
});
