import { randomUUID } from 'node:crypto';
import { Controller } from '@nestjs/common';
import { Answers, Handles } from '@retinue/bus';
import {
  approveSignIn,
  getMe,
  issueSignInCode,
  redeemSignInLink,
  RetinueError,
  signOut,
  TOKEN_PREFIXES,
  type ApproveSignIn,
  type Empty,
  type Person,
  type QueryInput,
  type RedeemSignInLink,
} from '@retinue/contracts';
import { hashToken, mintToken } from '@retinue/secrets';
import { insertIfNew, InTheFuture, Store, type Transaction } from '@retinue/store';
import { holdToken, lockCredentials } from '../people/credential-lock.js';
import { TokenRow } from '../people/token.entity.js';
import { UserRow } from '../people/user.entity.js';
import { addUser } from '../people/users.js';
import { AccessSettings } from '../settings.js';
import { addWorkspace } from '../workspaces/new-workspace.js';
import { assertPasswordsAllowed, hashPassword } from './passwords.js';
import { SignInCodeRow } from './sign-in-code.entity.js';
import { announce, revokeTokens, signIn, storePassword } from './tokens.js';

const FIRST_OWNER_EMAIL = 'owner@localhost';

@Controller()
export class SignInController {
  constructor(
    private readonly store: Store,
    private readonly settings: AccessSettings,
  ) {}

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
      await holdToken(transaction, actor);
      await transaction.manager.delete(SignInCodeRow, { user_id, from_operator: false });
      const approved = await insertIfNew(transaction, SignInCodeRow, {
        hash: Buffer.from(challenge, 'hex'),
        user_id,
        from_operator: false,
        expires_at: () => "now() + interval '10 minutes'",
      });
      if (!approved) throw new RetinueError('link_invalid', 'This sign-in has been approved already.');
      await announce(transaction, 'token.approved', user_id, { user_id });
      return {};
    });
  }

  /** A person has one code at a time: issuing another withdraws the last. */
  @Answers(issueSignInCode)
  issueCode({ email }: QueryInput<typeof issueSignInCode>) {
    return this.store.transaction(async (transaction) => {
      const user = await this.personOrFirstOwner(transaction, email?.trim().toLowerCase());
      const { token: code, hash } = mintToken(TOKEN_PREFIXES.link);
      await transaction.manager.upsert(
        SignInCodeRow,
        { hash, user_id: user.id, from_operator: true, expires_at: () => "now() + interval '1 hour'" },
        ['user_id', 'from_operator'],
      );
      return { code };
    });
  }

  @Handles(redeemSignInLink)
  redeem({ code, password, session }: RedeemSignInLink) {
    if (password) assertPasswordsAllowed(this.settings);
    return this.store.transaction(async (transaction) => {
      const { manager } = transaction;
      const hash = hashToken(code);
      const link = await manager.findOneBy(SignInCodeRow, { hash });
      if (link) await lockCredentials(transaction, link.user_id);
      const { affected } = await manager.delete(SignInCodeRow, { hash, expires_at: InTheFuture() });
      if (!link || !affected)
        throw new RetinueError('link_invalid', 'This sign-in link has been used, or has expired.');
      if (password) {
        // Anyone with a token can approve a code, and must not get past the current password that way.
        if (!link.from_operator) throw new RetinueError('forbidden', "Only an operator's link can replace a password.");
        await storePassword(transaction, link.user_id, await hashPassword(password));
        // The old password may be lost to someone else, who would keep what they signed in with.
        await revokeTokens(transaction, link.user_id);
        await manager.delete(SignInCodeRow, { user_id: link.user_id });
      }
      return signIn(transaction, await manager.findOneByOrFail(UserRow, { id: link.user_id }), { session });
    });
  }

  private async personOrFirstOwner(transaction: Transaction, email?: string): Promise<UserRow> {
    await transaction.lock('first-owner');
    const known = await transaction.manager.findOne(UserRow, {
      where: email ? { email } : {},
      order: { position: 'ASC' },
    });
    if (known) return known;
    if (await transaction.manager.exists(UserRow))
      throw new RetinueError('member_not_found', `Nobody here has the address ${email}.`);
    const owner = await addUser(transaction, email ?? FIRST_OWNER_EMAIL);
    await addWorkspace(transaction, randomUUID(), { name: 'Main' }, { kind: 'person', user_id: owner.id });
    return owner;
  }
}
