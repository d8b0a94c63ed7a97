import fc from 'fast-check';
import { readDotenv } from './dotenv.js';

const FILE = `# ── Mail ──
MAIL_KEY=
export REGION = "eu west"
QUEUE=amqp://app:pw@queue/jobs?heartbeat=5
WORKERS=4 # per core
# DEBUG=1
NOTE= # later
COLOUR='#0af'
PEM="first
# second"
GREETING="a\\nb"
FOLDER='C:\\new\\'
`;

describe('readDotenv', () => {
  it.each([
    ['as written', FILE],
    ['with a BOM and CRLF', `\uFEFF${FILE.replaceAll('\n', '\r\n')}`],
    ['without a final newline', FILE.trimEnd()],
  ])('reads a file %s', (_, text) => {
    expect(readDotenv(text, 'env')).toEqual({
      MAIL_KEY: '',
      REGION: 'eu west',
      QUEUE: 'amqp://app:pw@queue/jobs?heartbeat=5',
      WORKERS: '4',
      NOTE: '',
      COLOUR: '#0af',
      PEM: 'first\n# second',
      GREETING: 'a\nb',
      FOLDER: 'C:\\new\\',
    });
  });

  it.each([
    ['hunter2', 'must be NAME=value'],
    ['MY KEY=hunter2', 'must be NAME=value'],
    ['KEY=hunter2#x', 'has a "#"'],
    ['KEY=#hunter2', 'has a "#"'],
    ['KEY="hunter2', 'opens a quote'],
    ['KEY="hunter2\nNEXT="x"', 'has text after its closing quote'],
    ['KEY="hunter2\\"x"', 'has a backslash'],
    ['KEY="C:\\hunter2\\new"', 'has a backslash'],
    ['KEY=hunter2\uFFFD', 'has a damaged character'],
    ['KEY=hunter2\0', 'has a NUL'],
    ['FIRST=hunter2', 'gives another value to the name set on line 1'],
  ])('refuses %j by its line, without the value', (line, problem) => {
    const read = () => readDotenv(`FIRST=1\n${line}\n`, 'env');
    expect(read).toThrow(`line 2 ${problem}`);
    expect(read).not.toThrow('hunter2');
  });

  it('keeps a name that objects treat specially', () => {
    expect(Object.entries(readDotenv('__proto__=x', 'env'))).toEqual([['__proto__', 'x']]);
  });

  it('refuses an empty or oversized file', () => {
    for (const text of ['\uFEFF\n', '# KEY=1\n'])
      expect(() => readDotenv(text, 'env')).toThrow('env must set at least one variable');
    expect(() => readDotenv('#'.repeat(2 ** 20 + 1), 'env')).toThrow('env must be at most 1 MiB');
  });

  it('returns any single-quoted value exactly', () => {
    const value = fc.string({ unit: fc.constantFrom(...'an "`#=$\\\né😀') });
    fc.assert(
      fc.property(fc.dictionary(fc.stringMatching(/^[A-Z_]\w{0,8}$/), value, { minKeys: 1 }), (env) => {
        const text = Object.entries(env).map(([name, held]) => `${name}='${held}' # it's "set"`);
        expect(readDotenv(text.join('\n'), 'env')).toEqual(env);
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});
