import { randomUUID } from 'node:crypto';
import {
  TOKEN_PREFIXES,
  type EventDetails,
  type NewToken,
  type SignedIn,
  type SignInOptions,
} from '@retinue/contracts';
import { mintToken } from '@retinue/secrets';
import { insertIfNew, OlderThan, type Transaction } from '@retinue/store';
import { Any } from 'typeorm';
import { lockCredentials } from '../people/credential-lock.js';
import { lifetimeOf } from '../people/lifetimes.js';
import { TokenRow } from '../people/token.entity.js';
import { UserRow } from '../people/user.entity.js';
import { MemberRow } from '../workspaces/member.entity.js';

export const DEFAULT_TOKEN_DAYS = 90;
const SESSION_DAYS = 30;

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

/** Revokes one of the person's tokens with all that came from it, or all of them. Returns those that it revoked. */
export async function revokeTokens(transaction: Transaction, userId: string, tokenId?: string): Promise<TokenRow[]> {
  await lockCredentials(transaction, userId);
  const all = await transaction.manager.findBy(TokenRow, { user_id: userId });
  const tokens = all.filter(({ id }) => id === (tokenId ?? id));
  // The loop also visits the tokens that it adds.
  if (tokenId) for (const parent of tokens) tokens.push(...all.filter(({ minted_by }) => minted_by === parent.id));
  await transaction.manager.delete(TokenRow, { id: Any(tokens.map(({ id }) => id)) });
  for (const { id, name } of tokens) await announce(transaction, 'token.revoked', userId, { token_id: id, name });
  return tokens;
}

type TokenRequest = Pick<TokenRow, 'id' | 'user_id' | 'name' | 'minted_by' | 'expires_at'> &
  Partial<Pick<TokenRow, 'is_session' | 'from_sign_in'>>;

/** Returns nothing if a token with this id exists already. */
export async function addToken(transaction: Transaction, request: TokenRequest): Promise<NewToken | undefined> {
  const { id, user_id, name, is_session } = request;
  const { token, hash } = mintToken(is_session ? TOKEN_PREFIXES.session : TOKEN_PREFIXES.personal);
  if (!(await insertIfNew(transaction, TokenRow, { ...request, hash }))) return undefined;
  await announce(transaction, 'token.created', user_id, { token_id: id, name });
  return { ...(await transaction.manager.findOneByOrFail(TokenRow, { id })), token };
}

/** A name that one of the person's tokens has already is given a number. */
async function unusedName({ manager }: Transaction, user_id: string, wanted: string): Promise<string> {
  const taken = new Set((await manager.findBy(TokenRow, { user_id })).map(({ name }) => name));
  let name = wanted;
  for (let count = 2; taken.has(name); count++) name = `${wanted} (${count})`;
  return name;
}

interface SignInRequest extends SignInOptions {
  by: 'password' | 'link' | 'approval' | 'invitation' | 'provider';
  /** This token stood in for a sign-in, by approving it or by accepting an invitation. */
  minter?: TokenRow;
  /** The person starts in this workspace, or else in the first that they joined. */
  workspace_id?: string;
}

export async function signIn(transaction: Transaction, user: UserRow, request: SignInRequest): Promise<SignedIn> {
  const { session: is_session = false, device, by, minter, workspace_id } = request;
  const { manager } = transaction;
  const { id: user_id } = user;
  await lockCredentials(transaction, user_id);
  // Each new session clears its person's dead ones, which would otherwise pile up with every sign-in.
  if (is_session) await manager.delete(TokenRow, { user_id, is_session, expires_at: OlderThan('0 days') });
  const lifetime = lifetimeOf(is_session ? SESSION_DAYS : DEFAULT_TOKEN_DAYS, minter);
  const created = await addToken(transaction, {
    ...lifetime,
    id: randomUUID(),
    user_id,
    name: await unusedName(transaction, user_id, `Sign-in by ${by}${device ? ` from ${device}` : ''}`),
    is_session,
    from_sign_in: lifetime.minted_by === null,
  });
  const first = await manager.findOne(MemberRow, { where: { user_id }, order: { position: 'ASC' } });
  return { user, token: created!.token, workspace_id: workspace_id ?? first?.workspace_id ?? null };
}
