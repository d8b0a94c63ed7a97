/** The directory that `retinue admin keys` fills. Keys and passwords are made once, and all else is derived from them. */
import { chmodSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { needs, SERVICES, servicesThatNeed } from '@retinue/contracts';
import { readDotenv } from '@retinue/formats/dotenv';
import { privateDirectory, readJsonFile, readText, writeJsonFile, writePrivateFile } from '@retinue/home';
import { stringify as toYaml } from 'yaml';
import { rolesScript } from './database-roles.js';
import { generateKeys, natsConfig, randomSecret, writeSecretKeys, type Keys } from './keys.js';
import {
  envFile,
  natsServerConfig,
  PASSWORD_NAMES,
  secretSets,
  superuserEnvironment,
  type Passwords,
  type SecretSets,
  type Stores,
} from './secret-sets.js';

/** An image's own user reads its set through a mount. On this side, the private directory above keeps others out. */
function writeMountedFile(path: string, content: string): void {
  if (mkdirSync(dirname(path), { recursive: true })) chmodSync(dirname(path), 0o755);
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, content, { flush: true });
  chmodSync(draft, 0o644);
  renameSync(draft, path);
}

/** New keys beside the remains of old ones would lock an installation out of its own data. */
function assertWhole(directory: string): void {
  const has = (name: string): boolean => existsSync(join(directory, name));
  const neededBy = { 'keys.env': 'deployment.json', 'secret-keys': 'keys.env', 'deployment.json': 'roles.sql' };
  for (const [needed, by] of Object.entries(neededBy)) {
    if (has(by) && !has(needed))
      throw new Error(`${join(directory, needed)} is missing, and a new one would not fit the rest. Restore it.`);
  }
}

async function loadKeys(directory: string): Promise<Keys> {
  const path = join(directory, 'keys.env');
  const fresh = await generateKeys();
  if (!existsSync(path))
    writePrivateFile(path, envFile({ ...fresh, RETINUE_SECRET_KEYS_FILE: writeSecretKeys(directory) }));
  const stored = readDotenv(readText(path), path);
  const missing = Object.keys(fresh).filter((name) => !stored[name]);
  if (missing.length > 0) throw new Error(`${path} lacks ${missing.join(', ')}. Restore it.`);
  return stored as Keys;
}

function loadDeployment(directory: string, changes: Stores): { passwords: Passwords; stores: Stores } {
  const path = join(directory, 'deployment.json');
  const stored = readJsonFile<{ passwords: Passwords; stores: Stores }>(path);
  const fresh = Object.fromEntries(PASSWORD_NAMES.map((name) => [name, randomSecret()])) as Passwords;
  const deployment = { passwords: { ...fresh, ...stored?.passwords }, stores: { ...stored?.stores, ...changes } };
  writeJsonFile(path, deployment);
  return deployment;
}

/** The secret keys are a Secret of their own, as they are mounted and a service's Secret is its environment. */
function kustomization(sets: SecretSets): string {
  const secretGenerator = Object.entries(sets).flatMap(([set, contents]) => {
    const paths = Object.keys(contents).map((name) => `sets/${set}/${name}`);
    return 'service.env' in contents
      ? { name: `retinue-${set}`, envs: [`sets/${set}/service.env`] }
      : { name: `retinue-${set}`, files: paths };
  });
  return toYaml({
    apiVersion: 'kustomize.config.k8s.io/v1beta1',
    kind: 'Kustomization',
    secretGenerator: [...secretGenerator, { name: 'retinue-secret-keys', files: ['secret-keys'] }],
  });
}

/** Returns where the stores are now taken to be. */
export async function writeKeyDirectory(directory: string, changes: Stores = {}): Promise<Stores> {
  const path = (...parts: string[]): string => resolve(directory, ...parts);
  assertWhole(directory);
  const keys = await loadKeys(directory);
  const { passwords, stores } = loadDeployment(directory, changes);

  // These two are kept: signed afresh, the account in them would be newer than the one that lists revoked machines.
  if (!existsSync(path('nats.conf'))) {
    const where = { listen: '127.0.0.1:4222', websocket: '127.0.0.1:4223', directory: path('nats') };
    writePrivateFile(path('nats.conf'), await natsConfig(keys, where));
  }
  const natsPath = path('sets', 'nats', 'server.conf');
  const natsServer = existsSync(natsPath) ? readText(natsPath) : await natsServerConfig(keys);

  const sets = secretSets({ keys, passwords, natsServer, secretKeys: readText(path('secret-keys')) }, stores);
  chmodSync(privateDirectory(path('sets')), 0o700);
  for (const [set, files] of Object.entries(sets))
    for (const [name, content] of Object.entries(files)) writeMountedFile(path('sets', set, name), content);
  // An earlier release may have given the keys to a service that no longer needs them.
  for (const service of SERVICES)
    if (!needs(service, 'secret-keys')) rmSync(path('sets', service, 'secret-keys'), { force: true });
  writePrivateFile(
    path('roles.sql'),
    rolesScript((service) => passwords[service]),
  );
  if (!stores.databaseUrl) writePrivateFile(path('admin.env'), superuserEnvironment(passwords));
  writePrivateFile(path('kustomization.yaml'), kustomization(sets));
  return stores;
}

/** After a change to a key directory's `secret-keys`, gives the services' sets the same. */
export function shareSecretKeys(file: string): void {
  const copies = servicesThatNeed('secret-keys').map((service) => join(dirname(file), 'sets', service, 'secret-keys'));
  for (const copy of copies.filter((path) => existsSync(path))) writeMountedFile(copy, readText(file));
}
