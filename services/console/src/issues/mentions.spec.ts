import fc from 'fast-check';
import { searchAt, withMentions } from './mentions.js';

const picked = (...names) => names.map((name) => ({ name, mention: `<${name}>` }));

it.each([
  ['@Review and @Review Bot', '<Review> and <Review Bot>'],
  ['@Reviewer, mail@Review, [@Review](mention://agent/1)', '@Reviewer, mail@Review, [@Review](mention://agent/1)'],
  ['请@Review看看', '请<Review>看看'],
])('links only the names that were picked in %s', (text, expected) => {
  expect(withMentions(text, picked('Review', 'Review Bot'))).toBe(expected);
});

it('takes any name as text', () => {
  fc.assert(
    fc.property(
      fc.string({ minLength: 1 }),
      (name) => void expect(withMentions(`Hi @${name} there`, picked(name))).toBe(`Hi <${name}> there`),
    ),
    { seed: 1 },
  );
});

it.each([
  ['Ask @Rev', 'Rev'],
  ['@', ''],
  ['@Review done', undefined],
  ['owner@example', undefined],
])('finds what is being searched for at the end of %s', (text, expected) => {
  expect(searchAt(text, text.length)).toBe(expected);
});
