import fc from 'fast-check';
import { MASK, Masker } from './masker.js';
import { secretsIn } from './secret-values.js';

const seeded = { seed: 1, numRuns: 300 };

function maskInPieces(masker, text, cuts) {
  const edges = [0, ...cuts.map((cut) => cut % (text.length + 1)).toSorted((a, b) => a - b), text.length];
  let [output, held] = ['', ''];
  for (let index = 1; index < edges.length; index += 1) {
    const step = masker.maskSoFar(held + text.slice(edges[index - 1], edges[index]));
    output += step.masked;
    held = step.held;
  }
  return output + masker.mask(held);
}

describe('Masker', () => {
  it('gives the same result however the text is cut', () => {
    const letters = (minLength, maxLength) =>
      fc.string({ unit: fc.constantFrom('a', 'b', '"', '\\', ' '), minLength, maxLength });
    fc.assert(
      fc.property(
        fc.array(letters(4, 7), { minLength: 1, maxLength: 3 }),
        fc.array(letters(0, 6)),
        fc.array(fc.nat()),
        (secrets, filler, cuts) => {
          const text = filler.map((part, index) => part + secrets[index % secrets.length]).join('');
          const masker = new Masker(secrets);
          const masked = maskInPieces(masker, text, cuts);
          expect(masked).toBe(masker.mask(text));
          for (const secret of secrets) expect(masked).not.toContain(secret);
        },
      ),
      seeded,
    );
  });

  it.each([
    `ghp_${'a1'.repeat(18)}`,
    `sk-ant-api03-${'Xy_9'.repeat(10)}`,
    `AKIA${'Q7'.repeat(8)}`,
    `eyJ${'a'.repeat(20)}.eyJ${'b'.repeat(30)}.${'c'.repeat(43)}`,
    `-----BEGIN EC PRIVATE KEY-----\n${'MHcC'.repeat(16)}\n-----END EC PRIVATE KEY-----`,
  ])('recognises a credential that it was not told of, in any pieces (%#)', (credential) => {
    fc.assert(
      fc.property(fc.array(fc.nat(), { maxLength: 40 }), (cuts) => {
        expect(maskInPieces(new Masker([]), `Use ${credential}. Or "\\n${credential}"`, cuts)).toBe(
          `Use ${MASK}. Or "\\n${MASK}"`,
        );
      }),
      seeded,
    );
  });

  it('masks a value that is JSON-escaped, URL-encoded or in base64', () => {
    const secret = 'pa"ss/wörd 1';
    const forms = [
      JSON.stringify(secret).slice(1, -1),
      'pa\\"ss/w\\u00f6rd 1',
      encodeURIComponent(secret),
      Buffer.from(secret).toString('base64').replace(/=/g, ''),
    ];
    expect(forms.map((form) => new Masker([secret]).mask(form))).toEqual(Array(4).fill(MASK));
  });

  it('masks base64 that is wrapped, or holds the value after a user name', () => {
    const secret = 'long-secret-'.repeat(8);
    const encoded = (text) => Buffer.from(text).toString('base64');
    const printed = [
      `${encoded(`${secret}\n`).replace(/.{76}/, '$&\n')}`,
      ...['a:', 'ab:', 'api:'].map((user) => encoded(user + secret)),
    ];
    for (const text of printed) expect(new Masker([secret]).mask(text)).toMatch(/^\S{0,8}\[masked\]\S{0,4}$/);
  });

  it('masks a private key that is cut short, and nothing after it', () => {
    const text = `-----BEGIN PRIVATE KEY-----\n${`${'MIIE'.repeat(16)}\n`.repeat(3)}That is all that the file holds.`;
    expect(new Masker([]).mask(text)).toBe(`${MASK}\nThat is all that the file holds.`);
  });

  it.each([
    'The risk-assessment-and-mitigation-plan covers ASIA_PACIFIC_REGION_CODES.',
    'npm_package_devDependencies_typescript_eslint and use_hf_transfer_for_faster_model_downloads',
    'See docs/sk-learn-pipeline-migration-notes.md.',
    'It starts with -----BEGIN PRIVATE KEY----- and ends with -----END PRIVATE KEY-----.\n\n2. The next finding.',
  ])('leaves %j alone', (prose) => expect(maskInPieces(new Masker([]), prose, [9, 30, 50])).toBe(prose));
});

describe('secretsIn', () => {
  it.each([
    [{ RETRIES: '3', NODE_ENV: 'production', REGION: 'us-east-1', AUTH_ENABLED: 'true', TIMEOUT: '30000ms' }, []],
    [{ MAX_TOKENS: '8000', TOKEN_LIMIT: '8000', AUTHOR: 'Team', SESSION_CLASS: 'user' }, []],
    [{ DB: 'postgres://app:p%40ssw0rd@db' }, ['postgres://app:p%40ssw0rd@db', 'p%40ssw0rd', 'p@ssw0rd']],
    [{ PIN: '4711', HOST: 'internal.example.com' }, ['4711', 'internal.example.com']],
    [{ Authorization: 'Bearer abc123' }, ['Bearer abc123', 'abc123']],
    [
      { DB: 'mongodb://app:hunter22@a:1,b:2/?token=sesame' },
      ['mongodb://app:hunter22@a:1,b:2/?token=sesame', 'hunter22', 'sesame'],
    ],
    [{ DB: 'jdbc:postgresql://app:hun@ter22@a,b/app' }, ['jdbc:postgresql://app:hun@ter22@a,b/app', 'hun@ter22']],
    [{ SITE: 'https://example.com:8443?to=bo@example.com' }, ['https://example.com:8443?to=bo@example.com']],
    [{ DB: 'postgres://app:hunter22@db/app' }, ['postgres://app:hunter22@db/app', 'hunter22']],
  ])('%j gives %j', (variables, secrets) => expect(secretsIn(variables)).toEqual(secrets));
});
