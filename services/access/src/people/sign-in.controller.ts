import { randomUUID } from 'node:crypto';
import { Controller } from '@nestjs/common';
import { Answers, Handles } from '@retinue/bus';
import {
  approveSignIn,
  authenticatePerson,
  getMe,
  issueSignInCode,
  redeemSignInLink,
  RetinueError,
  signOut,
  TOKEN_PREFIXES,
  workspaceNotFound,
  type ApproveSignIn,
  type Empty,
  type Member,
  type Person,
  type QueryInput,
  type RedeemSignInLink,
  type Role,
} from '@retinue/contracts';
import { hashToken, mintToken } from '@retinue/secrets';
import { Store, type Transaction } from '@retinue/store';
import { isUUID } from 'class-validator';
import { AccessSettings } from '../settings.js';
import { addWorkspace } from '../workspaces/new-workspace.js';
import { addUser, announce, holdToken, lockCredentials, revokeTokens, signIn, storePassword } from './accounts.js';
import { assertPasswordsAllowed, hashPassword } from './passwords.js';
import { TokenRow, UserRow } from './people.entities.js';

const FIRST_OWNER_EMAIL = 'owner@localhost';

@Controller()
export class SignInController {
  constructor(
    private readonly store: Store,
    private readonly settings: AccessSettings,
  ) {}

  @Answers(authenticatePerson)
  async authenticate({ token, workspace }: QueryInput<typeof authenticatePerson>): Promise<Person | Member> {
    const byId = isUUID(workspace, 'loose');
    const [found] = await this.store.query<{ id: string; user_id: string; workspace_id: string | null; role: Role }>(
      `SELECT t.id, t.user_id, m.workspace_id, m.role FROM tokens t
       LEFT JOIN members m ON m.user_id = t.user_id
         AND m.workspace_id = coalesce($2, (SELECT id FROM workspaces WHERE slug = $3),
           (SELECT min(workspace_id::text)::uuid FROM members
            WHERE user_id = t.user_id AND length($3) >= 4 AND starts_with(workspace_id::text, $3) HAVING count(*) = 1))
       WHERE t.hash = $1 AND (t.expires_at IS NULL OR t.expires_at > now())`,
      [
        hashToken(token),
        byId ? workspace : null,
        workspace && /^[\w-]+$/.test(workspace) ? workspace.toLowerCase() : null,
      ],
    );
    if (!found) throw new RetinueError('unauthenticated', 'This token is unknown, expired or revoked.');
    const { user_id, workspace_id, role } = found;
    if (workspace === undefined) return { kind: 'person', user_id, token_id: found.id };
    if (!workspace_id) throw workspaceNotFound();
    return { kind: 'member', user_id, workspace_id, role, token_id: found.id };
  }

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
      await transaction.query('DELETE FROM sign_in_codes WHERE user_id = $1 AND NOT from_operator', [user_id]);
      const [approved] = await transaction.query(
        `INSERT INTO sign_in_codes (hash, user_id, expires_at, from_operator)
         VALUES (decode($1, 'hex'), $2, now() + interval '10 minutes', false) ON CONFLICT DO NOTHING RETURNING 1`,
        [challenge, user_id],
      );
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
      await transaction.query(
        `INSERT INTO sign_in_codes (hash, user_id, expires_at) VALUES ($1, $2, now() + interval '1 hour')
         ON CONFLICT (user_id, from_operator) DO UPDATE SET hash = excluded.hash, expires_at = excluded.expires_at`,
        [hash, user.id],
      );
      return { code };
    });
  }

  @Handles(redeemSignInLink)
  redeem({ code, password, session }: RedeemSignInLink) {
    if (password) assertPasswordsAllowed(this.settings);
    return this.store.transaction(async (transaction) => {
      const [holder] = await transaction.query<{ user_id: string }>(
        'SELECT user_id FROM sign_in_codes WHERE hash = $1',
        [hashToken(code)],
      );
      if (holder) await lockCredentials(transaction, holder.user_id);
      const [link] = await transaction.query<{ user_id: string; from_operator: boolean }>(
        'DELETE FROM sign_in_codes WHERE hash = $1 AND expires_at > now() RETURNING *',
        [hashToken(code)],
      );
      if (!link) throw new RetinueError('link_invalid', 'This sign-in link has been used, or has expired.');
      if (password) {
        // Anyone with a token can approve a code, and must not get past the current password that way.
        if (!link.from_operator) throw new RetinueError('forbidden', "Only an operator's link can replace a password.");
        await storePassword(transaction, link.user_id, await hashPassword(password));
        // The old password may be lost to someone else, who would keep what they signed in with.
        await revokeTokens(transaction, link.user_id);
        await transaction.query('DELETE FROM sign_in_codes WHERE user_id = $1', [link.user_id]);
      }
      return signIn(transaction, await transaction.manager.findOneByOrFail(UserRow, { id: link.user_id }), { session });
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
