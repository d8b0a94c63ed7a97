import { createHmac, randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import { RetinueError } from '@retinue/contracts';
import type { AccessSettings } from '../settings.js';

/** One of OWASP's settings for scrypt. It takes 32 MiB, on Node's thread pool. */
const COST = { N: 2 ** 15, r: 8, p: 3 };
const KEY_BYTES = 32;

export function assertPasswordsAllowed({ oidc_allow_passwords }: AccessSettings): void {
  if (oidc_allow_passwords) return;
  throw new RetinueError(
    'sign_in_method_off',
    'Passwords are switched off here. Sign in through the provider: in the console, or with "retinue login".',
  );
}

function derive(password: string, salt: Buffer, cost: typeof COST): Promise<Buffer> {
  const options = { ...cost, maxmem: 256 * cost.N * cost.r };
  // Keyboards differ in how they compose a character.
  return new Promise((resolve, reject) =>
    scrypt(password.normalize('NFKC'), salt, KEY_BYTES, options, (error, key) =>
      error ? reject(error) : resolve(key),
    ),
  );
}

const format = (salt: Buffer, key: Buffer): string =>
  ['scrypt', COST.N, COST.r, COST.p, salt.toString('base64'), key.toString('base64')].join(':');

/**
 * Accounts that share an address share its salt, so that one derivation tries a password on them all, however many
 * someone has made. The salt differs between installations, so nothing can be computed in advance.
 */
export async function hashPassword(settings: AccessSettings, email: string, password: string): Promise<string> {
  const salt = createHmac('sha256', settings.nats_account_seed).update(`password salt ${email}`).digest();
  return format(salt, await derive(password, salt, COST));
}

const MATCHES_NOTHING = format(randomBytes(16), randomBytes(KEY_BYTES));

/** Returns the first hash that fits. It takes as long with none, so that the time does not tell which addresses have an account. */
export async function matchingHash(password: string, hashes: string[]): Promise<string | undefined> {
  const keys = new Map<string, Buffer>();
  for (const hash of hashes.length > 0 ? hashes : [MATCHES_NOTHING]) {
    const [, N, r, p, salt = '', key = ''] = hash.split(':');
    const recipe = [N, r, p, salt].join();
    const cost = { N: Number(N), r: Number(r), p: Number(p) };
    if (!keys.has(recipe)) keys.set(recipe, await derive(password, Buffer.from(salt, 'base64'), cost));
    if (timingSafeEqual(keys.get(recipe)!, Buffer.from(key, 'base64'))) return hash;
  }
  return undefined;
}
