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
} from '@retinue/contracts';
import { hashToken, mintToken } from '@retinue/secrets';
import { claimId, InTheFuture, shownOnce, Store } from '@retinue/store';
import { holdToken } from '../people/credential-lock.js';
import { UserRow } from '../people/user.entity.js';
import { addUser } from '../people/users.js';
import { AccessSettings } from '../settings.js';
import { assertPasswordsAllowed, hashPassword } from '../sign-in/passwords.js';
import { signIn, storePassword } from '../sign-in/tokens.js';
import { MemberRow } from '../workspaces/member.entity.js';
import { lockRole } from '../workspaces/role-lock.js';
import { WorkspaceRow } from '../workspaces/workspace.entity.js';
import { InvitationRow } from './invitation.entity.js';
import { addMember, takeInvitations } from './memberships.js';

const invitationInvalid = () => new RetinueError('link_invalid', 'This invitation has been used, or has expired.');

@Controller()
export class InvitationsController {
  constructor(
    private readonly store: Store,
    private readonly settings: AccessSettings,
  ) {}

  /** Inviting an address again withdraws its earlier code. */
  @Handles(inviteMember)
  invite(input: InviteMember, actor: Member) {
    const { workspace_id, email, role = 'member' } = input;
    return this.store.transaction(async (transaction) => {
      await lockRole(transaction, actor, 'admin');
      const { id, repeated } = claimId(input);
      if (repeated && (await transaction.manager.existsBy(InvitationRow, { id }))) throw shownOnce(inviteMember, id);
      const user = await transaction.manager.findOneBy(UserRow, { email });
      if (user && (await transaction.manager.existsBy(MemberRow, { workspace_id, user_id: user.id }))) {
        throw new RetinueError('already_member', `${email} is a member already.`);
      }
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
          expires_at: () => "now() + interval '7 days'",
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
  async preview({ code }: InvitationCode) {
    const { manager } = this.store;
    const invitation = await manager.findOneBy(InvitationRow, { hash: hashToken(code), expires_at: InTheFuture() });
    if (!invitation) throw invitationInvalid();
    const { workspace_id, email, role } = invitation;
    const [workspace, has_account] = await Promise.all([
      manager.findOneByOrFail(WorkspaceRow, { id: workspace_id }),
      manager.existsBy(UserRow, { email }),
    ]);
    return { workspace_name: workspace.name, email, role, has_account };
  }

  @Handles(acceptInvitation)
  accept({ code, name, password, session }: AcceptInvitation, actor: Actor) {
    return this.store.transaction(async (transaction) => {
      if (actor.kind === 'person') await holdToken(transaction, actor);
      const [invitation] = await takeInvitations(transaction, { hash: hashToken(code), expires_at: InTheFuture() });
      if (!invitation) throw invitationInvalid();
      const { workspace_id, email, role } = invitation;

      const known = await transaction.manager.findOneBy(UserRow, { email });
      // Whoever invites sees the code, so it alone must never open an existing account.
      if (known && !(actor.kind === 'person' && actor.user_id === known.id)) {
        throw new RetinueError('unauthenticated', `${email} already has an account. Sign in to it, then accept.`);
      }
      // The code alone would be a way round the provider.
      if (!known) assertPasswordsAllowed(this.settings);
      const user = known ?? (await addUser(transaction, email, name));
      if (password && !known) await storePassword(transaction, user.id, await hashPassword(password));
      await addMember(transaction, { workspace_id, user_id: user.id, role }, { kind: 'person', user_id: user.id });
      return signIn(transaction, user, { session, workspace_id });
    });
  }
}
