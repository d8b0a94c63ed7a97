import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  RetinueError,
  setPassword,
  signInWithPassword,
  type Actor,
  type Person,
  type SetPassword,
  type SignInWithPassword,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { holdToken } from '../people/credential-lock.js';
import { isPersonPresent } from '../people/lifetimes.js';
import { TokenRow } from '../people/token.entity.js';
import { UserRow } from '../people/user.entity.js';
import { accountsOf } from '../people/users.js';
import { AccessSettings } from '../settings.js';
import { holdPassword, PasswordAttempts, wrongPassword } from './password-attempts.js';
import { assertPasswordsAllowed, hashPassword } from './passwords.js';
import { revokeTokens, signIn, storePassword } from './tokens.js';

const FRESH_SIGN_IN_MS = 3_600_000;

/** A password outlives every token, so with no current one to give, it takes a person who has just signed in. */
function assertMaySetFirstPassword(token: TokenRow): void {
  const isFresh = token.from_sign_in && Date.now() - Date.parse(token.created_at) < FRESH_SIGN_IN_MS;
  if (isFresh || isPersonPresent(token)) return;
  throw new RetinueError(
    'forbidden',
    'A token cannot set a first password. Set it in the console, under Settings, Account, or within an hour of signing in.',
  );
}

@Controller()
export class PasswordsController {
  constructor(
    private readonly store: Store,
    private readonly settings: AccessSettings,
    private readonly attempts: PasswordAttempts,
  ) {}

  @Handles(signInWithPassword)
  async signIn({ email, password, session, device }: SignInWithPassword, actor: Actor) {
    assertPasswordsAllowed(this.settings);
    const user = await this.attempts.find(await accountsOf(this.store, email), email, password, actor);
    if (!user) throw wrongPassword();
    return this.store.transaction(async (transaction) => {
      await holdPassword(transaction, user);
      return signIn(transaction, user, { session, device, by: 'password' });
    });
  }

  @Handles(setPassword)
  async set({ current_password = '', password }: SetPassword, actor: Person) {
    assertPasswordsAllowed(this.settings);
    const { user_id, token_id } = actor;
    const user = await this.store.manager.findOneByOrFail(UserRow, { id: user_id });
    if (user.password_hash && !(await this.attempts.find([user], user.email, current_password, actor)))
      throw new RetinueError('forbidden', 'The current password is wrong.');
    await this.assertTellsApart(user, password, actor);
    const hash = await hashPassword(this.settings, user.email, password);
    await this.store.transaction(async (transaction) => {
      const token = await holdToken(transaction, actor);
      if (!user.password_hash) assertMaySetFirstPassword(token);
      await storePassword(transaction, user_id, hash);
      for (const { id } of await transaction.manager.findBy(TokenRow, { user_id, is_session: true }))
        if (id !== token_id) await revokeTokens(transaction, user_id, id);
    });
    return user;
  }

  /** At sign-in, only the password says which of an address's accounts is meant. */
  private async assertTellsApart({ id, email }: UserRow, password: string, actor: Person): Promise<void> {
    const others = (await accountsOf(this.store, email)).filter((other) => other.id !== id && other.password_hash);
    if (others.length > 0 && (await this.attempts.find(others, email, password, actor)))
      throw RetinueError.invalid('password', 'must differ from that of your other account with this address');
  }
}
