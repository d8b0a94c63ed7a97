import { mentionOf } from '@retinue/contracts';
import fc from 'fast-check';
import { isNote, mentionsIn } from './mentions.js';

const id = '3f2a9c1e-0000-4000-8000-00000000abcd';
const mention = mentionOf('agent', id, 'Ada');
const NAMES = ['Code', 'Code Reviewer', 'Sam', 'sam', '审查员', 'Zoë', 'C++ helper', 'my_test_bot', 'R&D'];
const read = (text) => mentionsIn(text, async () => NAMES.map((name) => ({ type: 'agent', id: name, name })));

it.each([
  [`Hi ${mention}, and ${mention}`, 1],
  [`[@David[TF]](mention://agent/${id.toUpperCase()})`, 1],
  [`A stray \` and ${mention}`, 1],
  [`A stray \`\n\n${mention} and \`code\``, 1],
  [`\`\`\`js\r\ncode\r\n\`\`\`\r\n${mention}`, 1],
  [`\`\`\`inline\`\`\` ${mention}`, 1],
  [`It fails:\n\n    x = y;\n        ~~~~\n\n${mention} please fix`, 1],
  [`- a\n  - ${mention}`, 1],
  [`| a |\n| - |\n| ${mention} |`, 1],
  [`[@Ada][ada]\n\n[ada]: mention://agent/${id}`, 1],
  [`Like this:\n\n    ${mention}`, 0],
  [`> \`\`\`\n> ${mention}\n> \`\`\``, 0],
  [`\\${mention}`, 0],
  [`!${mention}`, 0],
  ['@Ada', 0],
  [`mention://agent/${id}`, 0],
  [`Write \`${mention}\``, 0],
  [`Write \`\`a \` ${mention}\`\``, 0],
  [`~~~\n${mention}\n~~~`, 0],
  [`\`\`\`\`\n\`\`\`\n${mention}\n\`\`\`\``, 0],
])('finds in %j this many mentions: %i', async (text, count) => {
  expect((await read(text)).named).toEqual(Array(count).fill({ type: 'agent', id }));
});

it.each([
  ['@Code please review', ['Code']],
  ['@code reviewer, then @CODE.', ['Code Reviewer', 'Code']],
  ['@Code Reviewers', ['Code']],
  ["(**@Code**) and @Zoe\u0308's", ['Code', 'Zoë']],
  ['请@审查员看一下', ['审查员']],
  ['@C++ helper @my_test_bot @R&D', ['C++ helper', 'my_test_bot', 'R&D']],
  ['@Sam', []],
  ['@Coder @Code-red @Code/tools @Code.js', []],
  ['me@Code, https://example.com/@Code, src/@Code', []],
  ['`@Code` and \\@Code\n\n    @Code', []],
  ['[@Code](https://example.com)', []],
])('takes the names typed in %j for %j', async (text, names) => {
  expect(await read(text)).toMatchObject({ named: names.map((name) => ({ id: name })), typed_names: names });
});

it.each([
  ['@all look', true],
  ['Thanks, @ALL.', true],
  ['[@All](mention://all/all)', true],
  ['Ask @allison', false],
  ['Write to team@all.example', false],
  ['Install @all/tools', false],
  ['`@all`', false],
])('takes %j to mention everyone: %s', async (text, everyone) => expect((await read(text)).everyone).toBe(everyone));

it.each([
  ['/note', true],
  ['\uFEFF /NOTE\r\nlater', true],
  ['/notes are here', false],
  ['A /note', false],
])('takes %j for a note: %s', (text, expected) => expect(isNote(text)).toBe(expected));

it('reads back the mention of any name', async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.string({ unit: fc.constantFrom('a', '`', '[', ']', '\\', '\n', '~', ')', '<', '>', '*', '🦊') }),
      async (name) => {
        const text = `${mentionOf('squad', id, name)} ${mentionOf('member', id, name)}`;
        expect((await read(text)).named.map(({ type }) => type)).toEqual(['squad', 'member']);
      },
    ),
    { seed: 1 },
  );
});
