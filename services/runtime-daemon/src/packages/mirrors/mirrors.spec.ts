import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { MASK } from '@retinue/secrets';
import fc from 'fast-check';
import { SettingsFiles } from '../../toolchains/settings-files.js';
import { bearer } from './mirror.js';
import { readMirrors } from './mirrors.js';
import { parsePipSettings } from './python.js';
import { mirrorToSign, strikingOut } from './signed-reads.js';

const SEED = { seed: 20_270_104 };
const SECRET = 'p@ss/w0rd';
const ESCAPED = encodeURIComponent(SECRET);
const BASIC = `Basic ${btoa(`ana:${SECRET}`)}`;
const NO_SYSTEM_FILES = (home) => (path) => path.startsWith(home);

function read(files, env = {}) {
  const home = mkdtempSync(join(tmpdir(), 'mirrors-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), content);
  }
  const served = [];
  const settings = new SettingsFiles(home, env, NO_SYSTEM_FILES(home));
  const found = readMirrors(settings, undefined, {
    config: '.config',
    served: (mirror) => `door/${served.push(mirror)}`,
  });
  rmSync(home, { recursive: true });
  const mirrors = [...found.flatMap((each) => each.mirrors), ...served];
  return {
    signed: mirrors.flatMap(({ scope, credential }) => (credential ? `${scope} ${credential.authorization}` : [])),
    given: JSON.stringify(found.map(({ homeFiles, env: variables }) => [homeFiles, variables])),
    problems: [...settings.problems],
  };
}

describe.each([
  ['as written', (content) => content],
  ['with a BOM and CRLF', (content) => `\uFEFF${content.replaceAll('\n', '\r\n')}`],
])('settings %s', (_, saved) => {
  it.each([
    [
      'npm',
      {
        '.npmrc': `; ours\n@team:registry=https://m.test/npm/\n//m.test/npm/:username=ana\n//m.test/npm/:_password="${btoa(SECRET)}"\n`,
      },
      {},
      `https://m.test/npm/ ${BASIC}`,
    ],
    [
      'npm by variables',
      {},
      { NPM_CONFIG_REGISTRY: 'http://m.test/npm', 'npm_config_//m.test/:_authToken': SECRET },
      `http://m.test/ Bearer ${SECRET}`,
    ],
    [
      'classic Yarn',
      { '.yarnrc': `# ours\nregistry "https://ana:${ESCAPED}@m.test/npm"\n` },
      {},
      `https://m.test/npm/ ${BASIC}`,
    ],
    [
      'Yarn',
      {
        '.yarnrc.yml':
          'npmScopes:\n  team:\n    npmRegistryServer: https://m.test/npm\n    npmAuthToken: "${TOKEN:-none}"\n',
      },
      { TOKEN: SECRET },
      `https://m.test/npm/ Bearer ${SECRET}`,
    ],
    [
      'pip',
      {
        '.pip/pip.conf': `[global]\nextra_index_url =\n  https://open.test/simple\n  # ours\n  https://ana:${ESCAPED}@m.test/pypi/simple\n`,
      },
      {},
      `https://m.test/pypi/ ${BASIC}`,
    ],
    [
      'uv',
      { '.config/uv/uv.toml': '[[index]]\nname = "our-own"\nurl = "https://m.test/pypi/simple"\n' },
      { UV_INDEX_OUR_OWN_USERNAME: 'ana', UV_INDEX_OUR_OWN_PASSWORD: SECRET },
      `https://m.test/pypi/ ${BASIC}`,
    ],
    [
      'cargo',
      {
        '.cargo/config.toml': '[registries]\nours = { index = "sparse+https://m.test/cargo/index/" }\n',
        '.cargo/credentials.toml': `[registry]\ntoken = "${SECRET}"\n[registries.ours]\ntoken = "${SECRET}"\n`,
      },
      {},
      `https://m.test/cargo/ ${SECRET}`,
    ],
    [
      'Go',
      {
        '.config/go/env': 'GOPROXY=m.test/go|https://open.test,direct\n',
        '.netrc': `# ours\nmacdef init\nmachine m.test login no\n\nmachine m.test\n  login ana\n  password "${SECRET}"\ndefault login any password ${SECRET}\n`,
      },
      {},
      `https://m.test/go/ ${BASIC}`,
    ],
    [
      'Maven',
      {
        '.m2/settings.xml': `<?xml version="1.0"?>\n<settings><!-- ours --><servers><server><id>1</id><username>ana</username>
          <password>\${env.PASSWORD}</password></server></servers><mirrors><mirror><id>1</id><url>https://m.test/maven</url></mirror></mirrors></settings>`,
      },
      { PASSWORD: SECRET },
      `https://m.test/maven/ ${BASIC}`,
    ],
  ])('of %s give the daemon the credential, and a run the address alone', (_name, files, env, expected) => {
    const { signed, given, problems } = read(
      Object.fromEntries(Object.entries(files).map(([name, content]) => [name, saved(content)])),
      env,
    );
    expect({ signed, problems }).toEqual({ signed: [expected], problems: [] });
    expect(given).toMatch(/\/\/m\.test\/|door\/1/);
    expect(given).not.toMatch(/w0rd|ana/);
  });
});

it("reads back whatever lists pip's settings hold", () => {
  const lists = fc.dictionary(
    fc.stringMatching(/^[a-z]{1,5}-url$/),
    fc.array(fc.webUrl(), { minLength: 1, maxLength: 3 }),
  );
  fc.assert(
    fc.property(
      lists,
      fc.constantFrom('=', ' = ', ': ', ' =\n\t'),
      fc.constantFrom(' ', '\n  ', '\n; note\n  '),
      (settings, sign, gap) => {
        const lines = Object.entries(settings).map(([key, urls]) => key + sign + urls.join(gap));
        expect(parsePipSettings(['[global]', ...lines].join('\n')).global).toEqual(
          Object.fromEntries(Object.entries(settings).map(([key, urls]) => [key, urls.join(' ')])),
        );
      },
    ),
    SEED,
  );
});

it.each([
  ['GET', 'https://m.test/api/npm/ours/@team%2fgreet', true],
  ['HEAD', 'https://m.test/api/npm/ours/user/-/user-1.0.0.tgz', true],
  ['POST', 'https://m.test/api/npm/ours/-/npm/v1/security/advisories/bulk', true],
  ['POST', 'https://m.test/api/npm/ours/greet', false],
  ['POST', 'https://m.test/api/npm/ours/greet/-/npm/v1/security/audits', false],
  ['PUT', 'https://m.test/api/npm/ours/greet', false],
  ['GET', 'https://m.test/api/npm/ours/greet?_method=DELETE', false],
  ['GET', 'https://m.test/api/npm/ours-too/greet', false],
  ['GET', 'https://m.test/api/npm/ours/..;/other', false],
  ['GET', 'https://m.test/api/npm/ours/%252e%252e/other', false],
  ['GET', 'https://m.test/api/npm/ours/auth/team', false],
  ['GET', 'https://m.test/api/npm/ours/%2d/whoami', false],
  ['GET', 'http://m.test/api/npm/ours/greet', false],
])('%s %s gets the credential: %s', (method, url, isSigned) => {
  const mirrors = [{ scope: new URL('https://m.test/api/npm/ours/'), credential: bearer(SECRET) }];
  expect(mirrorToSign(mirrors, method, new URL(url)) !== undefined).toBe(isSigned);
});

it('strikes a secret out of a reply wherever its chunks end, and changes nothing else', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.string({ unit: 'grapheme' })),
      fc.integer({ min: 1, max: 20 }),
      async (parts, size) => {
        const whole = Buffer.from(parts.join(SECRET));
        const chunks = Array.from({ length: Math.ceil(whole.length / size) }, (_, at) =>
          whole.subarray(at * size, (at + 1) * size),
        );
        expect(await text(strikingOut([SECRET])(Readable.from(chunks)))).toBe(parts.join(MASK));
      },
    ),
    SEED,
  ));
