import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { RetinueError } from '@retinue/contracts/errors';
import fc from 'fast-check';
import { pack } from 'tar-stream';
import { ZipFile } from 'yazl';
import { readSkillUpload } from './skill-upload.js';
import { SKILL_LIMITS } from './skill.js';

const MARKDOWN = '---\ndescription: Draws charts\n---\nBody\n';
const IMAGE = Buffer.from([0x89, 0x50, 0, 0xff, 0x0d, 0x0a]);

/** Each value is a file's content, `{ script }` or `{ link }`. */
function zip(entries) {
  const archive = new ZipFile();
  for (const [path, value] of Object.entries(entries)) {
    const mode = typeof value.link === 'string' ? 0o120777 : value.script ? 0o100755 : 0o100644;
    archive.addBuffer(Buffer.from(mode === 0o120777 ? value.link : (value.script ?? value)), path, { mode });
  }
  archive.end();
  return buffer(archive.outputStream);
}

async function tarGz(entries) {
  const archive = pack();
  for (const [name, value] of Object.entries(entries)) {
    if (typeof value.link === 'string') archive.entry({ name, type: value.type ?? 'symlink', linkname: value.link });
    else archive.entry({ name, mode: value.script ? 0o755 : 0o644 }, value.script ?? value);
  }
  archive.finalize();
  return gzipSync(await buffer(archive));
}

const read = async (bytes, name = 'upload.skill') => readSkillUpload(await bytes, name, 'file');
const patched = async (bytes, from, to) => Buffer.from((await bytes).toString('latin1').replaceAll(from, to), 'latin1');
const texts = ({ files }) => Object.fromEntries(files.map(({ path, content }) => [path, content.toString()]));

describe.each([
  ['zip', zip],
  ['tar.gz', tarGz],
])('a %s', (_, archive) => {
  it.each([
    ['', 'upload'],
    ['charts/', 'charts'],
    ['repo/.claude/skills/x/', 'x'],
  ])('is read with its skill under %j', async (folder, name) => {
    const bytes = archive({
      [`${folder}SKILL.md`]: `\uFEFF${MARKDOWN}`,
      [`${folder}run.sh`]: { script: 'true' },
      [`${folder}img/é.png`]: IMAGE,
      [`${folder}examples/SKILL.md`]: '',
      [`${folder}.DS_Store`]: 'x',
      [`${folder}._run.sh`]: 'x',
      [`${folder}.git/HEAD`]: 'x',
      '__MACOSX/a/SKILL.md': 'x',
    });
    expect(await read(bytes)).toEqual({
      name,
      description: 'Draws charts',
      content: MARKDOWN,
      config: {},
      files: [
        { path: 'examples/SKILL.md', content: Buffer.alloc(0), executable: false },
        { path: 'img/é.png', content: IMAGE, executable: false },
        { path: 'run.sh', content: Buffer.from('true'), executable: true },
      ],
    });
  });

  it('has links inside the skill replaced by copies', async () => {
    const skill = await read(
      archive({ 's/skill.md': MARKDOWN, 's/a/one': '1', 's/b': { link: 'a' }, 's/c/two': { link: '../b/one' } }),
    );
    expect(texts(skill)).toEqual({ 'a/one': '1', 'b/one': '1', 'c/two': '1' });
  });

  it.each([
    ['holds 2 skills; import one at a time: "s", "t"', { 't/SKILL.md': MARKDOWN }],
    ['"l", that leaves', { 's/l': { link: '../other' }, other: 'x' }],
    ['"l", that leaves', { 's/l': { link: '/etc/hostname' } }],
    ['"l", that leaves', { 's/l': { link: 'a/up/../x' }, 's/a/up': { link: '..' } }],
    ['that loops', { 's/l': { link: 'm' }, 's/m': { link: 'l' } }],
    ['that loops', { 's/a/l': { link: '.' } }],
    ['points at nothing', { 's/l': { link: 'gone' } }],
    ['control characters', { 's/a\x1bb': 'x' }],
    ['one name on macOS', { 's/a': 'x', 's/A': 'x' }],
    ['saved as UTF-8', { 's/SKILL.md': Buffer.from('\uFEFFtext', 'utf16le') }],
    ['over the 8 MiB', { 's/big': Buffer.alloc(SKILL_LIMITS.fileBytes + 1) }],
    ['at most 1000 files', Object.fromEntries(Array.from({ length: 1001 }, (_, n) => [`s/${n}`, '']))],
  ])('is refused with: %s', async (message, entries) => {
    await expect(read(archive({ 's/SKILL.md': MARKDOWN, ...entries }))).rejects.toThrow(message);
  });

  it('is refused without a SKILL.md', async () => {
    await expect(read(archive({ 'README.md': 'x' }))).rejects.toThrow('file has no SKILL.md');
  });

  it('never yields other bytes when it is damaged', async () => {
    const whole = await archive({ 'SKILL.md': MARKDOWN });
    await fc.assert(
      fc.asyncProperty(fc.nat(whole.length - 1), fc.boolean(), async (at, cut) => {
        const bytes = cut ? whole.subarray(0, at) : Buffer.from(whole.with(at, whole[at] ^ 0x55));
        const outcome = await read(bytes).catch((error) => error);
        expect(outcome instanceof RetinueError || outcome.content === MARKDOWN).toBe(true);
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});

it('refuses paths that leave the folder', async () => {
  await expect(read(patched(zip({ 'SKILL.md': MARKDOWN, 'xx/evil': '' }), 'xx/', '..\\'))).rejects.toThrow('leaves');
  await expect(read(tarGz({ 'SKILL.md': MARKDOWN, '/evil': '' }))).rejects.toThrow('leaves');
  await expect(read(tarGz({ 'SKILL.md': MARKDOWN, l: { link: '../x', type: 'link' } }))).rejects.toThrow('leaves');
});

it("copies a tar's hard links", async () => {
  const bytes = tarGz({ './s/SKILL.md': MARKDOWN, './s/a': '1', './s/d/b': { link: './s/a', type: 'link' } });
  expect(texts(await read(bytes))).toEqual({ a: '1', 'd/b': '1' });
});

it('refuses bombs', async () => {
  const megabyte = gzipSync(Buffer.alloc(2 ** 20));
  await expect(read(Buffer.concat(Array(8000).fill(megabyte)))).rejects.toThrow('32 MiB in all');

  const lying = await zip({ 'SKILL.md': MARKDOWN, big: Buffer.alloc(2 ** 24) });
  lying.writeUInt32LE(10, lying.lastIndexOf('PK\x01\x02') + 24);
  await expect(read(lying)).rejects.toThrow('damaged');

  const multiplying = { 'SKILL.md': MARKDOWN, 'd0/f': 'x' };
  for (let n = 1; n < 8; n++) for (const name of 'abcdefgh') multiplying[`d${n}/${name}`] = { link: `../d${n - 1}` };
  await expect(read(zip(multiplying))).rejects.toThrow('at most 1000 files');
});

describe('a bare file', () => {
  it.each([
    ['notes/SKILL.md', '# Notes', 'notes'],
    ['SKILL.md', '# Notes', 'skill'],
    ['review.MD', '# Notes', 'review'],
    ['misnamed.zip', `\uFEFF${MARKDOWN}`, 'misnamed'],
  ])('%s is a skill', async (fileName, text, name) => {
    expect(await read(Buffer.from(text), fileName)).toMatchObject({ name, files: [] });
  });

  it.each([
    ['a.zip', 'Not found', 'must be a zip'],
    ['SKILL.md', '\n<!DOCTYPE html><title>Sign in</title>', 'must be a zip'],
    ['SKILL.md', '\n', 'has an empty SKILL.md'],
  ])('%s holding %j is not', async (fileName, text, message) => {
    await expect(read(Buffer.from(text), fileName)).rejects.toThrow(message);
  });
});
