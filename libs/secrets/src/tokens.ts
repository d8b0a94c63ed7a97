import { createHash, randomBytes } from 'node:crypto';

/** Tokens are 256 random bits, so a fast hash is enough to store them. */
export const hashToken = (token: string): Buffer => createHash('sha256').update(token).digest();

export function mintToken(prefix: string): { token: string; hash: Buffer } {
  const token = prefix + randomBytes(32).toString('base64url');
  return { token, hash: hashToken(token) };
}
