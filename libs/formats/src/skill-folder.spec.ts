import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { packSkill, readSkillFolder } from './skill-folder.js';
import { withSkillName } from './skill-markdown.js';
import { readSkillUpload } from './skill-upload.js';

let root;
let folder;
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'skill-'));
  folder = join(root, 'My Charts');
  mkdirSync(join(folder, '.git'), { recursive: true });
  writeFileSync(join(folder, '.git/HEAD'), 'x');
  writeFileSync(join(folder, 'SKILL.md'), '# Charts');
});
afterEach(() => rmSync(root, { recursive: true }));

it('reads a folder, and packs it so that it reads back the same', async () => {
  const content = Buffer.from([0, 255]);
  writeFileSync(join(folder, 'run'), content, { mode: 0o755 });
  writeFileSync(join(folder, 'empty'), '');
  symlinkSync(join(folder, 'run'), join(folder, 'alias'));
  const skill = await readSkillFolder(folder, 'path');
  expect(skill).toEqual({
    name: 'My Charts',
    description: '',
    content: '# Charts',
    config: {},
    files: [
      { path: 'alias', content, executable: true },
      { path: 'empty', content: Buffer.alloc(0), executable: false },
      { path: 'run', content, executable: true },
    ],
  });
  expect(await readSkillFolder(root, 'path')).toEqual(skill);
  expect(await readSkillUpload(await packSkill(skill), 'other.zip', 'file')).toEqual(skill);
});

it('follows a link to the folder, but none out of it', async () => {
  symlinkSync(folder, join(root, 'linked'));
  expect((await readSkillFolder(join(root, 'linked'), 'path')).name).toBe('linked');
  writeFileSync(join(root, 'secret'), 'x');
  symlinkSync(join(root, 'secret'), join(folder, 'notes'));
  await expect(readSkillFolder(folder, 'path')).rejects.toThrow('"notes", that leaves');
});

it('refuses a pipe rather than wait on it', async () => {
  execFileSync('mkfifo', [join(folder, 'pipe')]);
  await expect(readSkillFolder(folder, 'path')).rejects.toThrow('"pipe", which is not an ordinary file');
});

it('says why a folder cannot be read', async () => {
  await expect(readSkillFolder(join(root, 'gone'), 'path')).rejects.toThrow('no such file or directory');
  await expect(readSkillFolder(join(folder, 'SKILL.md'), 'path')).rejects.toThrow('not a directory');
});

it('packs a skill of any name', async () => {
  const names = fc.oneof(fc.constantFrom('..', '.', '.git', 'a/b', 'C:', '__MACOSX'), fc.string({ unit: 'grapheme' }));
  await fc.assert(
    fc.asyncProperty(names, fc.uint8Array(), fc.boolean(), async (typed, bytes, executable) => {
      const name = typed.trim() || 'a';
      const files = [{ path: 'a/b', content: Buffer.from(bytes), executable }];
      const skill = { name, description: 'd', content: withSkillName('Body', name, 'd'), config: {}, files };
      expect(await readSkillUpload(await packSkill(skill), 'x.zip', 'file')).toEqual(skill);
    }),
    { seed: 1 },
  );
});
