import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { scriptFor, SHELL_ENV } from './shell.js';

const runIn = ([shell, ...flags], script) =>
  spawnSync(shell, [...flags, '-s'], { env: SHELL_ENV, input: script, stdio: Array(5).fill('pipe'), encoding: 'utf8' });

const awkward = fc.constantFrom("'", '"', '\\', '\n', '$(exit 1)', '`', '}', ' ', '*', '\u0001', '\u0081', 'ł', '🙂');
const text = fc.string({ unit: fc.oneof(awkward, fc.string({ maxLength: 2 })) });

describe.each([[['/bin/sh']], [['/bin/bash', '--posix']]])('the script that %j reads', (shell) => {
  it('passes on any arguments and values as they are', () => {
    fc.assert(
      fc.property(fc.array(text, { minLength: 1 }), text, (words, value) => {
        const printed = runIn(shell, scriptFor(['/usr/bin/printf', '%s\\0', ...words], { IFS: value }));
        expect(printed.stdout.split('\0').slice(0, -1)).toEqual(words);
        const listed = runIn(shell, scriptFor(['/usr/bin/env', '-0'], { VALUE: value, UID: value }));
        expect(listed.stdout.split('\0')).toEqual(expect.arrayContaining([`VALUE=${value}`, `UID=${value}`]));
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  it('runs nothing if it is cut short', () => {
    const script = scriptFor(['/bin/echo', 'one', 'two'], {});
    expect(runIn(shell, script).stdout).toBe('one two\n');
    expect(runIn(shell, script.slice(0, script.indexOf("'two'"))).stdout).toBe('');
  });
});
