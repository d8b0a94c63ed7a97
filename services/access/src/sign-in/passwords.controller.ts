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
import { holdToken, lockCredentials } from '../people/credential-lock.js';
import { TokenRow } from '../people/token.entity.js';
import { UserRow } from '../people/user.entity.js';
import { AccessSettings } from '../settings.js';
import { assertPasswordsAllowed, hashPassword, passwordMatches } from './passwords.js';
import { Throttle } from './throttle.js';
import { revokeTokens, signIn, storePassword } from './tokens.js';

const wrongPassword = () => new RetinueError('unauthenticated', 'The email address or the password is wrong.');

@Controller()
export class PasswordsController {
  constructor(
    private readonly store: Store,
    private readonly settings: AccessSettings,
    private readonly throttle: Throttle,
  ) {}

  @Handles(signInWithPassword)
  async signIn({ email, password, session }: SignInWithPassword, actor: Actor) {
    assertPasswordsAllowed(this.settings);
    const user = await this.store.manager.findOneBy(UserRow, { email });
    const source =
      actor.kind === 'anonymous' ? String(actor.address) : actor.kind === 'run' ? actor.originator_id : actor.user_id;
    const isRight = await this.throttle.attempt(email, source, () => passwordMatches(password, user?.password_hash));
    if (!user || !isRight) throw wrongPassword();
    return this.store.transaction(async (transaction) => {
      // The password may have been replaced or removed while it was being checked.
      await lockCredentials(transaction, user.id);
      if (!(await transaction.manager.existsBy(UserRow, { id: user.id, password_hash: user.password_hash! })))
        throw wrongPassword();
      return signIn(transaction, user, { session });
    });
  }

  @Handles(setPassword)
  async set({ current_password = '', password }: SetPassword, actor: Person) {
    assertPasswordsAllowed(this.settings);
    const { user_id, token_id } = actor;
    const user = await this.store.manager.findOneByOrFail(UserRow, { id: user_id });
    const knowsCurrent = () => passwordMatches(current_password, user.password_hash);
    if (user.password_hash && !(await this.throttle.attempt(user.email, user_id, knowsCurrent))) {
      throw new RetinueError('forbidden', 'The current password is wrong.');
    }
    const hash = await hashPassword(password);
    await this.store.transaction(async (transaction) => {
      await holdToken(transaction, actor);
      await storePassword(transaction, user_id, hash);
      for (const { id } of await transaction.manager.findBy(TokenRow, { user_id, is_session: true }))
        if (id !== token_id) await revokeTokens(transaction, user_id, id);
    });
    return user;
  }
}
