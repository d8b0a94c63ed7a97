import { mentionOf } from '@retinue/contracts';
import fc from 'fast-check';
import { isNote, mentionsIn } from './mentions.js';

const id = '3f2a9c1e-0000-4000-8000-00000000abcd';
const mention = mentionOf('agent', id, 'Ada');

it.each([
  [`Hi ${mention}, and ${mention}`, 1],
  [`[@David[TF]](mention://agent/${id.toUpperCase()})`, 1],
  [`A stray \` and ${mention}`, 1],
  [`A stray \`\n\n${mention} and \`code\``, 1],
  [`\`\`\`js\r\ncode\r\n\`\`\`\r\n${mention}`, 1],
  [`\`\`\`inline\`\`\` ${mention}`, 1],
  ['@Ada', 0],
  [`mention://agent/${id}`, 0],
  [`Write \`${mention}\``, 0],
  [`Write \`\`a \` ${mention}\`\``, 0],
  [`~~~\n${mention}\n~~~`, 0],
  [`\`\`\`\`\n\`\`\`\n${mention}\n\`\`\`\``, 0],
])('finds in %j this many mentions: %i', (text, count) => {
  expect(mentionsIn(text).named).toEqual(Array(count).fill({ type: 'agent', id }));
});

it.each([
  ['@all look', true],
  ['Thanks, @ALL.', true],
  ['[@All](mention://all/all)', true],
  ['Ask @allison', false],
  ['Write to team@all.example', false],
  ['Install @all/tools', false],
  ['`@all`', false],
])('takes %j to mention everyone: %s', (text, everyone) => expect(mentionsIn(text).everyone).toBe(everyone));

it.each([
  ['/note', true],
  ['\uFEFF /NOTE\r\nlater', true],
  ['/notes are here', false],
  ['A /note', false],
])('takes %j for a note: %s', (text, expected) => expect(isNote(text)).toBe(expected));

it('reads back the mention of any name', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom('a', '`', '[', ']', '\\', '\n', '~', ')', '🦊') }), (name) => {
      const text = `${mentionOf('squad', id, name)} ${mentionOf('member', id, name)}`;
      expect(mentionsIn(text).named.map(({ type }) => type)).toEqual(['squad', 'member']);
    }),
    { seed: 1 },
  );
});
