import fc from 'fast-check';
import { TranscriptEntries } from './transcript-entries.js';

function fold(messages) {
  const folded = new TranscriptEntries();
  for (const [index, message] of messages.entries()) folded.add({ ...message, seq: index + 1 });
  return folded.entries;
}
const texts = (pieces) => fold(pieces.map((content) => ({ type: 'text', content })));

it('pairs each result with its call, whatever lies between, and keeps one that has no call', () => {
  const entries = fold([
    { type: 'tool_use', call_id: 'a' },
    { type: 'tool_use', call_id: 'b' },
    { type: 'text', content: 'Meanwhile' },
    { type: 'tool_result', call_id: 'b', output: 'B' },
    { type: 'tool_result', call_id: 'a', output: 'A' },
    { type: 'tool_result', call_id: 'c', output: 'C' },
  ]);
  expect(entries.map(({ text, result }) => text ?? result.output)).toEqual(['A', 'B', 'Meanwhile', 'C']);
});

it('goes on in a new entry at a paragraph of a long text', () => {
  expect(texts(['x'.repeat(2_000), '.\n', '\nNext', ' words']).map(({ text }) => text.slice(-10))).toEqual([
    'xxxxxxx.\n\n',
    'Next words',
  ]);
});

it('loses no text and parts no code block, however the pieces fall', () => {
  const block = fc.constantFrom('word '.repeat(200) + '\n\n', '```\ncode\n\nmore\n```\n\n', '- item\n\n  indented\n\n');
  fc.assert(
    fc.property(fc.array(block, { minLength: 1, maxLength: 30 }), fc.integer({ min: 1, max: 300 }), (blocks, size) => {
      const whole = blocks.join('');
      const entries = texts(whole.match(new RegExp(`.{1,${size}}`, 'gs')));
      expect(entries.map(({ text }) => text).join('')).toBe(whole);
      expect(entries.filter(({ text }) => text.split('```').length % 2 === 0)).toEqual([]);
      expect(new Set(entries.map(({ seq }) => seq)).size).toBe(entries.length);
    }),
    { seed: 1, numRuns: 100 },
  );
});
