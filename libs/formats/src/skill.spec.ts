import { assertSkillFits, SKILL_LIMITS, skillPath } from './skill.js';

describe('skillPath', () => {
  it.each([
    ['./a//b.md', 'a/b.md'],
    ['a\\b.md', 'a/b.md'],
    ['examples/SKILL.md', 'examples/SKILL.md'],
    ['..notes', '..notes'],
  ])('spells %j as %j', (path, stored) => {
    expect(skillPath(path, 'path')).toBe(stored);
  });

  it.each([
    '',
    '.',
    'a/',
    '/a',
    'C:\\a',
    './C:a',
    '../a',
    'a\\..\\..\\b',
    './Skill.MD',
    'a\nb',
    '.git/config',
    'é'.repeat(128),
  ])('refuses %j', (path) => {
    expect(() => skillPath(path, 'path')).toThrow(/^path must/);
  });
});

describe('assertSkillFits', () => {
  const files = (count, size) => Array.from({ length: count }, (_, n) => ({ path: `f${n}`, size }));
  const named = (...paths) => paths.map((path) => ({ path, size: 1 }));

  it('takes a skill at each limit', () => {
    expect(() => assertSkillFits('', files(1000, 1), 'skill')).not.toThrow();
    expect(() => assertSkillFits('', files(4, SKILL_LIMITS.fileBytes), 'skill')).not.toThrow();
  });

  it.each([
    ['at most 1000 files', files(1001, 1)],
    ['"f0", which is over the 8 MiB', files(1, SKILL_LIMITS.fileBytes + 1)],
    ['32 MiB in all', files(4, SKILL_LIMITS.fileBytes)],
    ['"a.md" and "A.md"', named('a.md', 'A.md')],
    ['"docs" and "Docs"', named('docs/a', 'Docs/b')],
    ['one name on macOS', named('\u00e9', 'e\u0301')],
    ['"a" as both a file and a folder', named('a/b', 'a')],
    ['"a" twice', named('a', 'a')],
  ])('refuses with %s', (message, listed) => {
    expect(() => assertSkillFits('x', listed, 'skill')).toThrow(message);
  });
});
