import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  approveSignIn,
  getMe,
  RetinueError,
  signOut,
  type ApproveSignIn,
  type Empty,
  type Person,
} from '@retinue/contracts';
import { insertIfNew, Store } from '@retinue/store';
import { holdToken } from '../people/credential-lock.js';
import { lifetimeOf } from '../people/lifetimes.js';
import { TokenRow } from '../people/token.entity.js';
import { UserRow } from '../people/user.entity.js';
import { SignInCodeRow } from './sign-in-code.entity.js';
import { announce, revokeTokens } from './tokens.js';

@Controller()
export class SignInController {
  constructor(private readonly store: Store) {}

  @Handles(getMe)
  async me(_: Empty, actor: Person) {
    const user = await this.store.manager.findOneByOrFail(UserRow, { id: actor.user_id });
    return { ...user, has_password: user.password_hash !== null };
  }

  @Handles(signOut)
  signOut(_: Empty, { user_id, token_id }: Person) {
    return this.store.transaction(async (transaction) => {
      if (await transaction.manager.existsBy(TokenRow, { id: token_id, is_session: true }))
        await revokeTokens(transaction, user_id, token_id);
      return {};
    });
  }

  /** The code stays with the program that made it, so whoever reads the link cannot use the approval. */
  @Handles(approveSignIn)
  approve({ challenge }: ApproveSignIn, actor: Person) {
    const { user_id } = actor;
    return this.store.transaction(async (transaction) => {
      const { minted_by } = lifetimeOf(0, await holdToken(transaction, actor));
      await transaction.manager.delete(SignInCodeRow, { user_id, from_operator: false });
      const approved = await insertIfNew(transaction, SignInCodeRow, {
        hash: Buffer.from(challenge, 'hex'),
        user_id,
        from_operator: false,
        minted_by,
        expires_at: () => "now() + interval '10 minutes'",
      });
      if (!approved) throw new RetinueError('link_invalid', 'This sign-in has been approved already.');
      await announce(transaction, 'token.approved', user_id, { user_id });
      return {};
    });
  }
}
