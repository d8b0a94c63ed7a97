import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { KeyFilter } from './key-filter.js';

const KEY = 'sk-sk-abab-0123456';

it('blanks out a key however the reply is cut, and changes nothing else', async () => {
  const parts = fc.array(fc.constantFrom(KEY, KEY.slice(0, 7), 's', 'é', '\n'), { maxLength: 12 });
  await fc.assert(
    fc.asyncProperty(parts, fc.array(fc.nat()), async (chosen, cuts) => {
      const bytes = Buffer.from(chosen.join(''));
      const edges = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).toSorted((a, b) => a - b), bytes.length];
      const pieces = edges.slice(1).map((end, index) => bytes.subarray(edges[index], end));

      expect(await text(new KeyFilter([KEY]).stream(Readable.from(pieces)))).toBe(
        chosen.join('').replaceAll(KEY, '*'.repeat(KEY.length)),
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});
