import { closeSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync, statSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { rotateInPlace, RotatingFile } from './rotation.js';

const parent = mkdtempSync(join(tmpdir(), 'retinue-'));
afterAll(() => rmSync(parent, { recursive: true }));

const newLog = () => join(mkdtempSync(join(parent, 'logs-')), 'x.log');

it('keeps the latest lines, whole and in order, in at most four private files within the bound', () => {
  const line = fc.stringMatching(/^[a-zé]{0,20}$/).map((text) => `${text}\n`);
  fc.assert(
    fc.property(fc.array(line, { minLength: 1, maxLength: 60, size: 'max' }), (lines) => {
      const path = newLog();
      const log = new RotatingFile(path, 64);
      for (const text of lines) log.write(text);

      const files = readdirSync(join(path, '..')).map((name) => join(path, '..', name));
      const kept = files
        .toSorted()
        .toReversed()
        .map((file) => readFileSync(file, 'utf8'))
        .join('');
      expect(files.length).toBeLessThanOrEqual(4);
      expect(files.filter((file) => statSync(file).size > 64 || statSync(file).mode & 0o077)).toEqual([]);
      expect(kept).toBe(lines.slice(files.length < 4 ? 0 : 1 - kept.split('\n').length).join(''));
    }),
    { seed: 1, numRuns: 50 },
  );
});

it('starts a new file when someone deletes the log, and outlives one that cannot be written', () => {
  const path = newLog();
  const log = new RotatingFile(path, 64);
  log.write('one\n');
  rmSync(path);
  log.write('two\n');
  expect(readFileSync(path, 'utf8')).toBe('two\n');

  rmSync(join(path, '..'), { recursive: true });
  expect(() => log.write('three\n')).not.toThrow();
});

it('rotates a log that stays open elsewhere', async () => {
  const path = newLog();
  const descriptor = openSync(path, 'a');
  for (const text of ['one ', 'two ', 'three']) {
    await rotateInPlace(path, 5);
    writeSync(descriptor, text);
  }
  closeSync(descriptor);
  expect([path, `${path}.1`].map((file) => readFileSync(file, 'utf8'))).toEqual(['three', 'one two ']);
});
