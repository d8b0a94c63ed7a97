import fc from 'fast-check';
import { parse } from 'yaml';
import { readSkillMarkdown, withSkillName } from './skill-markdown.js';

const read = (frontMatter) => readSkillMarkdown(`---\n${frontMatter}\n---\nBody\n\n---\n\nMore: text\n`, 'folder');

describe('readSkillMarkdown', () => {
  it.each([
    ['description: Tidies 日本語', 'Tidies 日本語'],
    ["description: 'It''s tidy'", "It's tidy"],
    ['description: >\n  One\n  two\n\n  three', 'One two\nthree'],
    ['description: |-\n  One\n  ---\n  two', 'One\n---\ntwo'],
    ['description:\n  "One\n  two"', 'One two'],
    ['description: Use when: <example>user: hi</example>', 'Use when: <example>user: hi</example>'],
    ['description: [Draft]', '[Draft]'],
    ['description: *Bold', '*Bold'],
    ['description: !important thing', '!important thing'],
    ['description: "Says "hi" twice"', 'Says "hi" twice'],
    ['Description: 007', '007'],
    ['description:', ''],
  ])('reads %j', (line, description) => {
    expect(read(`name: .NET Helper\n${line}\nallowed-tools:\n  - Read\nmetadata:\n  version: 1.10`)).toEqual({
      name: '.NET Helper',
      description,
      content: expect.stringContaining(line),
      config: { 'allowed-tools': ['Read'], metadata: { version: '1.10' } },
    });
  });

  it('drops a BOM and keeps CRLF', () => {
    const content = '---\r\nname: a\r\ndescription: b: c\r\n--- \r\nBody\r\n';
    expect(readSkillMarkdown(`\uFEFF${content}`, 'x')).toEqual({ name: 'a', description: 'b: c', content, config: {} });
  });

  it.each(['# Title\n---\nname: a\n---\n', '---\nJust prose\n---\n', '---\n---\n'])(
    'names %j by its folder',
    (text) => {
      expect(readSkillMarkdown(text, 'folder')).toEqual({ name: 'folder', description: '', content: text, config: {} });
    },
  );

  it.each([
    ['a: \0', 'line 2 has a NUL'],
    ['a: "\\0"', 'must not hold a NUL'],
    ['"\\ud800": 1', 'broken character'],
    ['a: &a [*a]', 'must nest at most'],
    [`a: ${'x'.repeat(70_000)}`, '64 KiB of front matter'],
  ])('refuses front matter that cannot be stored, case %#', (frontMatter, message) => {
    expect(() => read(frontMatter)).toThrow(message);
  });

  it('does not expand aliases that multiply', () => {
    const levels = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &k${n + 1} [${Array(9).fill(`*k${n}`).join()}]`);
    expect(JSON.stringify(read(['k0: &k0 x', ...levels].join('\n')).config).length).toBeLessThan(2000);
  });

  it('reads endless nesting as text', () => {
    const brackets = '['.repeat(20_000);
    expect(read(`a: ${brackets}`).config).toEqual({ a: brackets });
  });
});

describe('withSkillName', () => {
  it('repairs the front matter and keeps the other keys and the body', () => {
    expect(withSkillName('---\nName: old\ndescription: a: b\ntags: [x]\n---\r\nBody\r\n', 'yes', 'c: d')).toBe(
      '---\nname: "yes"\ndescription: "c: d"\ntags:\n  - x\n---\nBody\r\n',
    );
  });

  it('adds front matter where there is none', () => {
    expect(withSkillName('Body', 'a', 'b')).toBe('---\nname: a\ndescription: b\n---\nBody');
  });

  it('gives valid YAML whatever the front matter was', () => {
    const noise = fc.string({ unit: fc.constantFrom(...'ab:-#"\'[]{}>|*!?, \t\né', ': ', '\nk: ', '\n---\n') });
    fc.assert(
      fc.property(noise, noise, noise, (frontMatter, name, description) => {
        const before = `---\nkey: ${frontMatter}\n---\nBody`;
        const after = withSkillName(before, name, description);
        const { config } = readSkillMarkdown(before, 'x');
        expect(parse(after.slice(4, after.indexOf('\n---\n') + 1))).toEqual({ name, description, ...config });
        expect(after.endsWith('\n---\nBody')).toBe(true);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});
