import { Empty, IdempotencyKey, listOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { bool, email, Field, id, int, message, Nullable, Optional, text, time } from '../schema/index.js';

const { call } = operationsOf('access', 'People');

export class User {
  @Field(id()) id!: string;
  @Field(text()) email!: string;
  @Field(text()) name!: string;
  @Field(time()) created_at!: string;
  @Field(bool(), 'The provider or the operator has vouched for the address.') email_proved!: boolean;
  @Optional(bool(), 'Given by `getMe`.') has_password?: boolean;
}

export const getMe = call('getMe', {
  summary: 'Say who the token belongs to',
  route: 'GET /me',
  who: 'person',
  input: Empty,
  output: User,
});

export class Token {
  @Field(id()) id!: string;
  @Field(text()) name!: string;
  @Field(bool(), "It is a browser's session.") is_session!: boolean;
  @Nullable(time(), 'Null if it never expires.') expires_at!: string | null;
  @Field(time()) created_at!: string;
}

export class NewToken extends Token {
  @Field(text(), 'Shown this once.') token!: string;
}

export class CreateToken {
  @Field(text({ min: 1, max: 100, trim: true })) name!: string;
  @Optional(int({ min: 0, max: 365 }), '30, 90 (the default) or 365; 0 for a token that never expires. Made with a token, it ends no later than that one.')
  expires_in_days?: number;
  @IdempotencyKey() idempotency_key?: string;
}

export const createToken = call('createToken', {
  summary: 'Create a personal token',
  route: 'POST /tokens',
  who: 'person',
  showsOnce: 'token',
  creates: true,
  input: CreateToken,
  output: NewToken,
  errors: ['already_created'],
});

export const listTokens = call('listTokens', {
  summary: 'List your personal tokens and browser sessions',
  route: 'GET /tokens',
  who: 'person',
  input: Empty,
  output: listOf(Token),
});

export class TokenRef {
  @Field(id()) token_id!: string;
}

export const revokeToken = call('revokeToken', {
  summary: 'Revoke a personal token, and the tokens, invitations and join tokens that were made with it',
  route: 'DELETE /tokens/{token_id}',
  who: 'person',
  input: TokenRef,
  output: Token,
  errors: ['token_not_found'],
});

export class SignedIn {
  @Field(message(User)) user!: User;
  @Field(text(), "A personal token that lasts 90 days, or the page's half of a session.") token!: string;
  @Nullable(id(), 'The workspace to start in.') workspace_id!: string | null;
}

const MAX_PASSWORD = 1_000;
export const newPassword = () => text({ min: 10, max: MAX_PASSWORD });

/** Every way of signing in takes these. */
export class SignInOptions {
  @Optional(bool(), 'For a browser: start a 30-day session. Over REST, half of its token is set as an HttpOnly cookie.')
  session?: boolean;
  @Optional(text({ max: 70, trim: true, visible: true }), "What is signing in, such as a computer's name. The token is named after it.")
  device?: string;
}

export class RedeemSignInLink extends SignInOptions {
  @Optional(newPassword(), 'Becomes your password, in place of a lost one. Your earlier tokens are revoked.') password?: string;
  @Field(text({ min: 1, max: 200, trim: true }), 'The part of the link after `#`.') code!: string;
}

export const redeemSignInLink = call('redeemSignInLink', {
  summary: 'Exchange a one-time sign-in link for a personal token',
  route: 'POST /sign-in/link',
  who: 'anyone',
  input: RedeemSignInLink,
  output: SignedIn,
  errors: ['link_invalid', 'sign_in_method_off'],
});


export class ApproveSignIn {
  @Field(text({ pattern: { regex: /^[0-9a-f]{64}$/, means: 'a SHA-256 hash' } }), 'The hash of a code that the program keeps to itself.')
  challenge!: string;
}

export const approveSignIn = call('approveSignIn', {
  summary: "Let a program sign in as you: for ten minutes, its code works as a sign-in link's",
  route: 'POST /sign-in/approvals',
  who: 'person',
  input: ApproveSignIn,
  output: Empty,
  errors: ['link_invalid'],
});

export const signOut = call('signOut', {
  summary: 'End the browser session that makes this call. A personal token stays as it is',
  route: 'POST /sign-out',
  who: 'person',
  input: Empty,
  output: Empty,
});

export class SignInWithPassword extends SignInOptions {
  @Field(email()) email!: string;
  @Field(text({ min: 1, max: MAX_PASSWORD })) password!: string;
}

export const signInWithPassword = call('signInWithPassword', {
  summary: 'Exchange an email address and password for a personal token',
  route: 'POST /sign-in/password',
  who: 'anyone',
  input: SignInWithPassword,
  output: SignedIn,
  errors: ['unauthenticated', 'too_many_attempts', 'sign_in_method_off'],
});

export class SetPassword {
  @Optional(text({ max: MAX_PASSWORD }), 'Needed if you have one.') current_password?: string;
  @Field(newPassword()) password!: string;
}

export const setPassword = call('setPassword', {
  summary: 'Set or change your password, which ends your other browser sessions',
  route: 'PUT /me/password',
  who: 'person',
  input: SetPassword,
  output: User,
  errors: ['too_many_attempts', 'sign_in_method_off'],
});
