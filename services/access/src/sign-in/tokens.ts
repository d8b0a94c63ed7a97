import { randomUUID } from 'node:crypto';
import { TOKEN_PREFIXES, type EventDetails, type NewToken, type SignedIn } from '@retinue/contracts';
import { mintToken } from '@retinue/secrets';
import { insertIfNew, OlderThan, type Transaction } from '@retinue/store';
import { Any } from 'typeorm';
import { TokenRow } from '../people/token.entity.js';
import { UserRow } from '../people/user.entity.js';
import { MemberRow } from '../workspaces/member.entity.js';

export const DEFAULT_TOKEN_DAYS = 90;

const SIGN_IN_TOKEN = { name: 'Sign-in', days: DEFAULT_TOKEN_DAYS };
const BROWSER_SESSION = { name: 'Browser session', days: 30, is_session: true };

/** A token or a password opens all of its person's workspaces, so each one's audit log hears of it. */
export async function announce<Type extends keyof EventDetails>(
  transaction: Transaction,
  type: Type,
  user_id: string,
  details: EventDetails[Type],
  by: 'person' | 'operator' = 'person',
): Promise<void> {
  const actor = by === 'person' ? { kind: by, user_id } : undefined;
  for (const { workspace_id } of await transaction.manager.findBy(MemberRow, { user_id })) {
    transaction.emit(type, { workspace_id, actor }, details);
  }
}

export async function storePassword(transaction: Transaction, user_id: string, password_hash: string): Promise<void> {
  await transaction.manager.update(UserRow, { id: user_id }, { password_hash });
  await announce(transaction, 'member.password_changed', user_id, { user_id });
}

/** Revokes one of the person's tokens, or all of them. Returns those that it revoked. */
export async function revokeTokens(transaction: Transaction, userId: string, tokenId?: string): Promise<TokenRow[]> {
  const tokens = await transaction.manager.find(TokenRow, {
    where: { user_id: userId, ...(tokenId && { id: tokenId }) },
    lock: { mode: 'pessimistic_write' },
  });
  await transaction.manager.delete(TokenRow, { id: Any(tokens.map(({ id }) => id)) });
  for (const { id, name } of tokens) await announce(transaction, 'token.revoked', userId, { token_id: id, name });
  return tokens;
}

/** Returns nothing if a token with this id exists already. Zero days means no expiry. */
export async function addToken(
  transaction: Transaction,
  {
    id,
    user_id,
    name,
    days,
    is_session = false,
  }: { id: string; user_id: string; name: string; days: number; is_session?: boolean },
): Promise<NewToken | undefined> {
  // Each new session clears its person's dead ones, which would otherwise pile up with every sign-in.
  if (is_session) await transaction.manager.delete(TokenRow, { user_id, is_session, expires_at: OlderThan('0 days') });
  const { token, hash } = mintToken(is_session ? TOKEN_PREFIXES.session : TOKEN_PREFIXES.personal);
  const expires_at = days === 0 ? null : () => `now() + interval '${days} days'`;
  if (!(await insertIfNew(transaction, TokenRow, { id, user_id, name, hash, is_session, expires_at })))
    return undefined;
  await announce(transaction, 'token.created', user_id, { token_id: id, name });
  return { ...(await transaction.manager.findOneByOrFail(TokenRow, { id })), token };
}

/** The person starts in the given workspace, or else the first that the person joined. */
export async function signIn(
  transaction: Transaction,
  user: UserRow,
  { session, workspace_id }: { session?: boolean; workspace_id?: string },
): Promise<SignedIn> {
  const created = await addToken(transaction, {
    id: randomUUID(),
    user_id: user.id,
    ...(session ? BROWSER_SESSION : SIGN_IN_TOKEN),
  });
  const first = await transaction.manager.findOne(MemberRow, {
    where: { user_id: user.id },
    order: { position: 'ASC' },
  });
  return { user, token: created!.token, workspace_id: workspace_id ?? first?.workspace_id ?? null };
}
