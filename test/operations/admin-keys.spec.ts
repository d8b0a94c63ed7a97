import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TestMachine } from '@retinue/testing';
import { parse } from 'dotenv';

const parent = mkdtempSync(join(tmpdir(), 'retinue-'));
const machine = new TestMachine(join(parent, 'operator'));
afterAll(() => rmSync(parent, { recursive: true }));

const newDirectory = () => join(mkdtempSync(join(parent, 'keys-')), 'keys');
const writeKeys = (directory) => machine.cli(['admin', 'keys', directory]);
const original = newDirectory();
beforeAll(() => writeKeys(original));

function copyOfKeys() {
  const directory = newDirectory();
  cpSync(original, directory, { recursive: true });
  return directory;
}

const contentsOf = (directory) =>
  Object.fromEntries(
    readdirSync(directory, { recursive: true })
      .filter((name) => statSync(join(directory, name)).isFile())
      .map((name) => [name, readFileSync(join(directory, name), 'utf8')]),
  );

it('gives each secret only to those who need it, and nothing to other users of the machine', async () => {
  const directory = newDirectory();
  const stores = ['--database-url', 'postgres://the.boss:the.word@db.test/main?sslmode=verify-full&password=the.word'];
  const { exitCode } = await machine.cli(['admin', 'keys', directory, ...stores], {
    env: { RETINUE_REDIS_URL: 'rediss://:redis-word@cache.test' },
  });
  expect(exitCode).toBe(0);

  const files = contentsOf(directory);
  const keys = parse(files['keys.env']);
  const { passwords } = JSON.parse(files['deployment.json']);
  const holdersOf = (secret) =>
    Object.keys(files)
      .filter((name) => name.startsWith('sets/') && files[name].includes(secret))
      .map((name) => name.split('/')[1])
      .toSorted();
  expect(holdersOf(keys.RETINUE_NATS_OPERATOR_SEED)).toEqual(['access']);
  expect(holdersOf(keys.RETINUE_NATS_SYSTEM_CREDENTIALS)).toEqual(['access']);
  expect(holdersOf(keys.RETINUE_AUDIT_KEY)).toEqual(['audit']);
  expect(holdersOf(files['secret-keys'])).toEqual(['agent-config', 'mcp-registry', 'notifier', 'run-scheduler']);
  expect(holdersOf('redis-word')).toEqual(['notifier', 'run-scheduler']);
  expect(holdersOf(passwords.collab)).toEqual(['collab']);
  expect(parse(files['sets/collab/service.env']).RETINUE_DATABASE_URL).toBe(
    `postgres://retinue_collab:${passwords.collab}@db.test/main?sslmode=verify-full`,
  );
  expect(Object.keys(parse(files['sets/gateway/service.env']))).toEqual(['RETINUE_NATS_CREDENTIALS']);
  expect(Object.values(files).join()).not.toMatch(/the\.(boss|word)/);
  expect(readdirSync(directory).filter((name) => statSync(join(directory, name)).mode & 0o077)).toEqual([]);

  expect((await writeKeys(directory)).exitCode).toBe(0);
  expect(contentsOf(directory)).toEqual(files);
});

it('adds the sets to a directory that has only keys, however an editor saved them', async () => {
  const directory = copyOfKeys();
  const before = contentsOf(directory);
  for (const name of ['sets', 'roles.sql', 'deployment.json']) rmSync(join(directory, name), { recursive: true });
  const edited = `\uFEFF# Ours\r\n${before['keys.env'].replaceAll('\n', '\r\n')}`;
  writeFileSync(join(directory, 'keys.env'), edited);

  expect((await writeKeys(directory)).exitCode).toBe(0);

  expect(contentsOf(directory)).toMatchObject({
    'keys.env': edited,
    'secret-keys': before['secret-keys'],
    'nats.conf': before['nats.conf'],
    'sets/gateway/service.env': before['sets/gateway/service.env'],
  });
});

it("adds what new services need to an earlier release's directory, and takes from audit what it no longer does", async () => {
  const directory = copyOfKeys();
  const path = (name) => join(directory, name);
  const { passwords, stores } = JSON.parse(readFileSync(path('deployment.json'), 'utf8'));
  const { notifier: _notifier, repos: _repos, ...earlier } = passwords;
  writeFileSync(path('deployment.json'), JSON.stringify({ passwords: earlier, stores }));
  for (const service of ['notifier', 'repos']) rmSync(path(`sets/${service}`), { recursive: true });
  cpSync(path('secret-keys'), path('sets/audit/secret-keys'));

  expect((await writeKeys(directory)).exitCode).toBe(0);

  const files = contentsOf(directory);
  const after = JSON.parse(files['deployment.json']).passwords;
  expect(after).toMatchObject(earlier);
  for (const service of ['notifier', 'repos']) {
    expect(files[`sets/${service}/service.env`]).toContain(`retinue_${service}:${after[service]}@`);
    expect(files['roles.sql']).toContain(`'retinue_${service}', '${service}', '${after[service]}'`);
  }
  expect([files['sets/notifier/secret-keys'], files['sets/audit/secret-keys']]).toEqual([
    files['secret-keys'],
    undefined,
  ]);
});

it.each(['keys.env', 'secret-keys', 'deployment.json'])('makes no new %s in place of a lost one', async (name) => {
  const directory = copyOfKeys();
  rmSync(join(directory, name));
  const before = contentsOf(directory);
  expect(await writeKeys(directory)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(`${name} is missing`),
  });
  expect(contentsOf(directory)).toEqual(before);
});

it('refuses a bad address without repeating it or writing anything', async () => {
  const directory = newDirectory();
  const { exitCode, stderr } = await machine.cli(['admin', 'keys', directory, '--redis-url', 'redis://:a#word@cache']);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('--redis-url must be a URL')]);
  expect(stderr).not.toContain('word');
  expect(readdirSync(join(directory, '..'))).toEqual([]);
});
