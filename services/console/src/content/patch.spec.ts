import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import fc from 'fast-check';
import { linesOfPatch } from './patch.js';

it('shows every line of a change, however like a heading it looks', () => {
  const file = fc.array(fc.constantFrom('-- note', '++ more', '@@ -1 +1 @@', 'diff it', 'plain'), { minLength: 1 });
  const textOf = (lines) => lines.map((line) => `${line}\n`).join('');
  const options = { context: 100, headerOptions: FILE_HEADERS_ONLY };
  fc.assert(
    fc.property(file, file, (before, added) => {
      const after = [...added, 'end'];
      const patch = createTwoFilesPatch('a', 'a', textOf(before), textOf(after), undefined, undefined, options);
      const lines = linesOfPatch(patch + patch);
      const shown = (signs) => lines.filter(({ sign }) => signs.includes(sign)).map(({ text }) => text);

      expect([shown('- '), shown('+ ')]).toEqual([before.concat(before), after.concat(after)]);
    }),
    { seed: 1 },
  );
});

it.each([
  ['is cut short', '@@ -1,9 +1,9 @@\n-old\n+new', '…-+'],
  ["is in a tool's own format", '*** Begin Patch\n@@\n-old\n+new\n*** End Patch', '……-+…'],
  ['has other text around it', 'Before\n--- a\n+++ a\n@@ -1 +1 @@\n--- old\n+new\nAfter', ' ………-+ '],
])('shows every line of a patch that %s', (_, patch, signs) => {
  expect(
    linesOfPatch(patch)
      .map(({ sign }) => sign)
      .join(''),
  ).toBe(signs);
});
