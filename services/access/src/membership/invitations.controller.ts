import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  acceptInvitation,
  causedBy,
  inviteLink,
  inviteMember,
  listInvitations,
  previewInvitation,
  RetinueError,
  revokeInvitation,
  TOKEN_PREFIXES,
  type AcceptInvitation,
  type Actor,
  type InvitationCode,
  type InvitationRef,
  type InviteMember,
  type InWorkspace,
  type Member,
  type Person,
} from '@retinue/contracts';
import { hashToken, mintToken } from '@retinue/secrets';
import { claimId, InTheFuture, shownOnce, Store, type Transaction } from '@retinue/store';
import { holdToken } from '../people/credential-lock.js';
import { lifetimeOf } from '../people/lifetimes.js';
import { UserRow } from '../people/user.entity.js';
import { accountsOf, addUser } from '../people/users.js';
import { AccessSettings } from '../settings.js';
import { holdPassword, PasswordAttempts } from '../sign-in/password-attempts.js';
import { assertPasswordsAllowed, hashPassword } from '../sign-in/passwords.js';
import { signIn, storePassword } from '../sign-in/tokens.js';
import { MemberRow } from '../workspaces/member.entity.js';
import { lockRole } from '../workspaces/role-lock.js';
import { WorkspaceRow } from '../workspaces/workspace.entity.js';
import { InvitationRow } from './invitation.entity.js';
import { addMember, takeInvitations } from './memberships.js';

const INVITATION_DAYS = 7;

const invitationInvalid = () => new RetinueError('link_invalid', 'This invitation has been used, or has expired.');

const isCaller = (actor: Actor, { id }: UserRow): boolean => actor.kind === 'person' && actor.user_id === id;

@Controller()
export class InvitationsController {
  constructor(
    private readonly store: Store,
    private readonly settings: AccessSettings,
    private readonly attempts: PasswordAttempts,
  ) {}

  /** Inviting an address again withdraws its earlier code. */
  @Handles(inviteMember)
  invite(input: InviteMember, actor: Member) {
    const { workspace_id, email, role = 'member' } = input;
    return this.store.transaction(async (transaction) => {
      const minter = await lockRole(transaction, actor, 'admin');
      const { id, repeated } = claimId(input);
      if (repeated && (await transaction.manager.existsBy(InvitationRow, { id }))) throw shownOnce(inviteMember, id);
      if (await transaction.manager.existsBy(MemberRow, { workspace_id, user: { email } }))
        throw new RetinueError('already_member', `${email} is a member already.`);
      const { minted_by, expires_at } = lifetimeOf(INVITATION_DAYS, minter);
      const { token: invite_code, hash } = mintToken(TOKEN_PREFIXES.link);
      await transaction.manager.upsert(
        InvitationRow,
        {
          id,
          workspace_id,
          email,
          role,
          hash,
          invited_by: actor.user_id,
          minted_by,
          expires_at: expires_at!,
        },
        ['workspace_id', 'email'],
      );
      const invitation = await transaction.manager.findOneByOrFail(InvitationRow, { id });
      transaction.emit('member.invited', causedBy(actor), { email, role });
      return { ...invitation, invite_code, invite_url: inviteLink(this.settings.public_url, invite_code) };
    });
  }

  @Handles(listInvitations)
  async list({ workspace_id }: InWorkspace) {
    const where = { workspace_id, expires_at: InTheFuture() };
    return { items: await this.store.manager.find(InvitationRow, { where, order: { expires_at: 'ASC' } }) };
  }

  @Handles(revokeInvitation)
  revoke({ workspace_id, invitation_id }: InvitationRef, actor: Member) {
    return this.store.transaction(async (transaction) => {
      const [invitation] = await takeInvitations(transaction, { id: invitation_id, workspace_id });
      if (!invitation) throw new RetinueError('invitation_not_found', 'This workspace has no such invitation.');
      transaction.emit('member.invitation_revoked', causedBy(actor), { email: invitation.email });
      return invitation;
    });
  }

  @Handles(previewInvitation)
  async preview({ code }: InvitationCode, actor: Actor) {
    const { workspace_id, email, role } = await this.findOpen(code);
    const [workspace, accounts] = await Promise.all([
      this.store.manager.findOneByOrFail(WorkspaceRow, { id: workspace_id }),
      accountsOf(this.store, email),
    ]);
    const has_account = accounts.some((account) => account.email_proved || isCaller(actor, account));
    return { workspace_name: workspace.name, email, role, has_account };
  }

  /** Whoever invites sees the code, so it alone never opens an existing account: that takes its token or its password. */
  @Handles(acceptInvitation)
  async accept(input: AcceptInvitation, actor: Actor) {
    const { code, password, session, device } = input;
    const { email } = await this.findOpen(code);
    const accounts = await accountsOf(this.store, email);
    const byToken = accounts.find((account) => isCaller(actor, account));
    const triesPassword = !byToken && this.settings.oidc_allow_passwords && accounts.some((one) => one.password_hash);
    const byPassword =
      triesPassword && password ? await this.attempts.find(accounts, email, password, actor) : undefined;

    return this.store.transaction(async (transaction) => {
      const minter = byToken && (await holdToken(transaction, actor as Person));
      if (byPassword) await holdPassword(transaction, byPassword);
      const [invitation] = await takeInvitations(transaction, { hash: hashToken(code), expires_at: InTheFuture() });
      if (!invitation) throw invitationInvalid();
      const { workspace_id, role } = invitation;
      const user = byToken ?? byPassword ?? (await this.addAccount(transaction, email, input));
      await addMember(transaction, { workspace_id, user_id: user.id, role }, { kind: 'person', user_id: user.id });
      return signIn(transaction, user, { session, device, minter, workspace_id, by: 'invitation' });
    });
  }

  private async findOpen(code: string): Promise<InvitationRow> {
    const where = { hash: hashToken(code), expires_at: InTheFuture() };
    const invitation = await this.store.manager.findOneBy(InvitationRow, where);
    if (!invitation) throw invitationInvalid();
    return invitation;
  }

  /** An address that nobody has proved names someone only in the workspaces that invited them, so it may have another account. */
  private async addAccount(transaction: Transaction, email: string, { name, password }: AcceptInvitation) {
    if (await transaction.manager.existsBy(UserRow, { email, email_proved: true }))
      throw new RetinueError('unauthenticated', `${email} already has an account. Sign in to it, then accept.`);
    // The code alone would be a way round the provider.
    assertPasswordsAllowed(this.settings);
    const user = await addUser(transaction, { email, email_proved: false, name });
    if (password) await storePassword(transaction, user.id, await hashPassword(this.settings, email, password));
    return user;
  }
}
