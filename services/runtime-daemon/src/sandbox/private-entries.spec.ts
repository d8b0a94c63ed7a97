import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { privateDataIn } from './private-entries.js';

it("finds applications' private files and .env files, and leaves toolchains whole", () => {
  const root = mkdtempSync(join(tmpdir(), 'retinue-opt-'));
  const files = {
    'shop/.env': 0o644,
    'shop/.env.production': 0o644,
    'shop/config/database.yml': 0o600,
    'shop/README.md': 0o644,
    'vault/keys/one': 0o644,
    'compiler/bin/cc': 0o700,
    'compiler/VERSION': 0o600,
    'compiler/.env': 0o600,
  };
  for (const [name, mode] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), 'x');
    chmodSync(join(root, name), mode);
  }
  for (const name of ['', 'shop', 'shop/config']) chmodSync(join(root, name), 0o755);
  for (const name of ['vault', 'compiler']) chmodSync(join(root, name), 0o700);

  const found = privateDataIn(root, userInfo()).map((path) => relative(root, path));
  rmSync(root, { recursive: true });
  expect(found).toEqual(['compiler/.env', 'shop/.env', 'shop/.env.production', 'shop/config/database.yml', 'vault']);
});
