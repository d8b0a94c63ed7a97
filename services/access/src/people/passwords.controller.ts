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
import { revokeTokens, signIn, storePassword } from './accounts.js';
import { hashPassword, passwordMatches } from './passwords.js';
import { TokenRow, UserRow } from './people.entities.js';
import { Throttle } from './throttle.js';

@Controller()
export class PasswordsController {
  constructor(
    private readonly store: Store,
    private readonly throttle: Throttle,
  ) {}

  @Handles(signInWithPassword)
  async signIn({ email, password, session }: SignInWithPassword, actor: Actor) {
    const user = await this.store.manager.findOneBy(UserRow, { email });
    const source =
      actor.kind === 'anonymous' ? String(actor.address) : actor.kind === 'run' ? actor.originator_id : actor.user_id;
    const isRight = await this.throttle.attempt(email, source, () => passwordMatches(password, user?.password_hash));
    if (!user || !isRight) throw new RetinueError('unauthenticated', 'The email address or the password is wrong.');
    return this.store.transaction((transaction) => signIn(transaction, user, { session }));
  }

  @Handles(setPassword)
  async set({ current_password = '', password }: SetPassword, { user_id, token_id }: Person) {
    const user = await this.store.manager.findOneByOrFail(UserRow, { id: user_id });
    const knowsCurrent = () => passwordMatches(current_password, user.password_hash);
    if (user.password_hash && !(await this.throttle.attempt(user.email, user_id, knowsCurrent))) {
      throw new RetinueError('forbidden', 'The current password is wrong.');
    }
    const hash = await hashPassword(password);
    await this.store.transaction(async (transaction) => {
      await storePassword(transaction, user_id, hash);
      for (const { id } of await transaction.manager.findBy(TokenRow, { user_id, is_session: true }))
        if (id !== token_id) await revokeTokens(transaction, user_id, id);
    });
    return user;
  }
}
