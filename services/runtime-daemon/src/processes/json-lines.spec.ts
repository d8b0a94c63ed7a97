import fc from 'fast-check';
import { JsonLines } from './json-lines.js';

function read(bytes, chunkSize) {
  const found = [];
  const lines = new JsonLines({ object: (line) => found.push(line), dropped: (size) => found.push(size) });
  for (let at = 0; at < bytes.length; at += chunkSize) lines.push(bytes.subarray(at, at + chunkSize));
  lines.endLine();
  return found;
}

describe('JsonLines', () => {
  it('reads the same objects wherever the chunks end, past byte order marks, CRLF and stray lines', () => {
    const objects = fc.array(fc.record({ value: fc.jsonValue({ stringUnit: 'grapheme' }) }));
    fc.assert(
      fc.property(objects, fc.integer({ min: 1, max: 40 }), (sent, chunkSize) => {
        const output = `\uFEFF${sent.map((line) => JSON.stringify(line)).join('\r\nwarning: {not json}\n')}`;
        expect(read(Buffer.from(output), chunkSize)).toEqual(JSON.parse(JSON.stringify(sent)));
      }),
      { seed: 1 },
    );
  });

  it('reads an object that is printed with spaces inside its braces', () => {
    expect(read(Buffer.from('{ "id": 1, "result": {"a": 2} }'), 64)).toEqual([{ id: 1, result: { a: 2 } }]);
  });

  it.each([0, 1, 2, 3, 4, 5, 6, 7])('shortens a huge string without breaking an escape (shifted by %i)', (shift) => {
    const text = 'x'.repeat(shift) + '\u0001"'.repeat(400_000);
    const [line] = read(Buffer.from(JSON.stringify({ text, after: 'kept' })), 65_536);

    expect(line.after).toBe('kept');
    expect(text.startsWith(line.text) && line.text.length < text.length && line.text.length > 256 * 1024).toBe(true);
  });
});
