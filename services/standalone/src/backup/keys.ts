/** A backup's keys, in the same two files that `retinue admin keys` builds a deployment from. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { accountOf } from '@retinue/bus/accounts';
import { readText, writePrivateFile } from '@retinue/home';
import { envFile, KEY_NAMES, type Keys } from '@retinue/local-servers';
import type { Environment } from '@retinue/observability';
import { parse as parseEnvFile } from 'dotenv';
import { keysDirectory } from './files.js';

export interface KeySet {
  keys: Keys;
  secretKeys: string;
}

/** Credentials can be issued again, but nothing replaces these. */
const LASTING_KEYS = ['RETINUE_AUDIT_KEY', 'RETINUE_NATS_ACCOUNT_SEED'] as const;

const secretKeysIn = ({ RETINUE_SECRET_KEYS, RETINUE_SECRET_KEYS_FILE }: Environment): string | undefined =>
  RETINUE_SECRET_KEYS || (RETINUE_SECRET_KEYS_FILE && readText(RETINUE_SECRET_KEYS_FILE));

/** Returns undefined unless the environment has every key. */
export function keysIn(env: Environment): KeySet | undefined {
  const secretKeys = secretKeysIn(env);
  if (!secretKeys || !KEY_NAMES.every((name) => env[name])) return undefined;
  return { keys: Object.fromEntries(KEY_NAMES.map((name) => [name, env[name]])) as Keys, secretKeys };
}

export function saveKeys(backup: string, { keys, secretKeys }: KeySet): void {
  writePrivateFile(join(keysDirectory(backup), 'keys.env'), envFile(keys));
  writePrivateFile(join(keysDirectory(backup), 'secret-keys'), secretKeys);
}

export function savedKeys(backup: string): KeySet | undefined {
  const [keysFile, secretsFile] = [join(keysDirectory(backup), 'keys.env'), join(keysDirectory(backup), 'secret-keys')];
  if (!existsSync(keysFile) || !existsSync(secretsFile)) return undefined;
  return keysIn({ ...parseEnvFile(readText(keysFile)), RETINUE_SECRET_KEYS: readText(secretsFile) });
}

/** Under other keys the secrets would not open, the audit log would look forged, and no daemon could connect. */
export function assertKeysFit(env: Environment, saved: KeySet | undefined, account: string | undefined): void {
  const unfit: string[] = LASTING_KEYS.filter((name) => saved && env[name] && env[name] !== saved.keys[name]);
  const [sealingKey = ''] = saved?.secretKeys.trim().split(/[\s,]+/) ?? [];
  if (secretKeysIn(env)?.includes(sealingKey) === false) unfit.push('the secret keys');
  // For outside stores, this may be the only key that the command is given.
  const credentials = env.RETINUE_NATS_CREDENTIALS;
  if (account && credentials && accountOf(credentials) !== account)
    unfit.push('the account of RETINUE_NATS_CREDENTIALS');
  if (unfit.length > 0)
    throw new Error(
      `These differ from the backup's: ${unfit.join(', ')}. Set the system up with the keys in its keys directory.`,
    );
}
