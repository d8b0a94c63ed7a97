import fc from 'fast-check';
import { draftIn, proseOf } from './draft-block.js';

const block = (json) => `<agent_draft>${json}</agent_draft>`;

it.each([
  [`Here.\n${block('{"name":"A"}')}`, 'Here.', { name: 'A' }],
  [`Here.\n${block('{"name":"A"}')}\nAnything else?`, 'Here.\n\nAnything else?', { name: 'A' }],
  [`Here.\n\`\`\`xml\n${block('{"name":"A"}')}\n\`\`\``, 'Here.', { name: 'A' }],
  [`Here.\n${block('\n```json\n{"name":"A"}\n```\n')}`, 'Here.', { name: 'A' }],
  [`\`\`\`\ncode\n\`\`\`\n${block('{}')}`, '```\ncode\n```', {}],
  [block('{"instructions":"One\r\n\tTwo"}'), '', { instructions: 'One\r\n\tTwo' }],
  [`${block('{"name":"A"}')} ${block('{"name":"B"}')}`, '', { name: 'B' }],
  [`Here. ${block('{"name":"A",}')}`, 'Here.', undefined],
  [`Here. ${block('["A"]')}`, 'Here.', undefined],
  ['Here. <agent_draft>{"name":"A"}', 'Here.', undefined],
  ['Is a < b? <', 'Is a < b? <', undefined],
])('reads %j', (reply, prose, draft) => {
  expect([proseOf(reply, { isWhole: true }), draftIn(reply)]).toEqual([prose, draft]);
});

const awkward = fc.string({
  unit: fc.constantFrom('x', '"', '\\', '{', '}', '\n', '`', '</agent_draft>', '<agent_draft>{'),
});

it('reads back any text, whether its line breaks are escaped or raw', () => {
  fc.assert(
    fc.property(awkward, (instructions) => {
      const json = JSON.stringify({ instructions });
      const raw = json.replaceAll(/\\./g, (escape) => (escape === '\\n' ? '\n' : escape));
      for (const written of [json, raw]) expect(draftIn(`Here. ${block(written)}`)).toEqual({ instructions });
    }),
    { seed: 1 },
  );
});

it('shows nothing of the block, wherever the stream has got to', () => {
  fc.assert(
    fc.property(awkward, (instructions) => {
      const reply = `Is a < b? ${block(JSON.stringify({ instructions }))}`;
      for (let length = 0; length <= reply.length; length += 1)
        expect('Is a < b?'.startsWith(proseOf(reply.slice(0, length), { isWhole: false }))).toBe(true);
      expect(proseOf(reply, { isWhole: true })).toBe('Is a < b?');
    }),
    { seed: 1 },
  );
});
