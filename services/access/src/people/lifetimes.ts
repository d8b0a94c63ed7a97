/** Nothing that a token mints outlives it. This file holds that rule for tokens, approvals, invitations and join tokens. */
import type { TokenRow } from './token.entity.js';

const DAY_MS = 86_400_000;

/** A browser that was signed in stands for the person, who may make what lasts longer than its session. */
export const isPersonPresent = ({ is_session, from_sign_in }: TokenRow): boolean => is_session && from_sign_in;

/**
 * Gives the columns of something that is to last this many days, or with zero for ever.
 * @param minter The token that asks for it. A sign-in has none.
 */
export function lifetimeOf(days: number, minter?: TokenRow): Pick<TokenRow, 'minted_by' | 'expires_at'> {
  const parent = minter && !isPersonPresent(minter) ? minter : undefined;
  const wanted = days === 0 ? Infinity : Date.now() + days * DAY_MS;
  const end = Math.min(wanted, parent?.expires_at ? Date.parse(parent.expires_at) : Infinity);
  return { minted_by: parent?.id ?? null, expires_at: end === Infinity ? null : new Date(end).toISOString() };
}

/** Says whether this is longer than the token's whole life, so that cutting it short would be no small change. */
export function isBeyond(minter: TokenRow, days: number): boolean {
  if (isPersonPresent(minter) || !minter.expires_at) return false;
  return days === 0 || days > Math.round((Date.parse(minter.expires_at) - Date.parse(minter.created_at)) / DAY_MS);
}
