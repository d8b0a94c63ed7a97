import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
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

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16);
  return format(salt, await derive(password, salt, COST));
}

const MATCHES_NOTHING = format(randomBytes(16), randomBytes(KEY_BYTES));

/** Takes as long with no hash, so that the time does not tell which addresses have an account. */
export async function passwordMatches(password: string, hash: string | null | undefined): Promise<boolean> {
  const [, N, r, p, salt = '', key = ''] = (hash ?? MATCHES_NOTHING).split(':');
  const derived = await derive(password, Buffer.from(salt, 'base64'), { N: Number(N), r: Number(r), p: Number(p) });
  return timingSafeEqual(derived, Buffer.from(key, 'base64'));
}
