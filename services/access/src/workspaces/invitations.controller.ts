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
  type Invitation,
  type InvitationCode,
  type InvitationPreview,
  type InvitationRef,
  type InviteMember,
  type InWorkspace,
  type Member,
} from '@retinue/contracts';
import { hashToken, mintToken } from '@retinue/secrets';
import { claimId, shownOnce, Store } from '@retinue/store';
import { addUser, holdToken, signIn, storePassword } from '../people/accounts.js';
import { assertPasswordsAllowed, hashPassword } from '../people/passwords.js';
import { UserRow } from '../people/people.entities.js';
import { AccessSettings } from '../settings.js';
import { addMember } from './memberships.js';
import { lockRole } from './role-lock.js';
import { MemberRow } from './workspaces.entities.js';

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
      const { id, repeated } = await claimId(transaction, inviteMember, input, actor);
      if (repeated) throw shownOnce('invitation', id);
      const user = await transaction.manager.findOneBy(UserRow, { email });
      if (user && (await transaction.manager.existsBy(MemberRow, { workspace_id, user_id: user.id }))) {
        throw new RetinueError('already_member', `${email} is a member already.`);
      }
      const { token: invite_code, hash } = mintToken(TOKEN_PREFIXES.link);
      const [invitation] = await transaction.query<Invitation>(
        `INSERT INTO invitations (id, workspace_id, email, role, hash, invited_by, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, now() + interval '7 days')
         ON CONFLICT (workspace_id, email) DO UPDATE
           SET id = excluded.id, role = excluded.role, hash = excluded.hash,
               invited_by = excluded.invited_by, expires_at = excluded.expires_at
         RETURNING *`,
        [id, workspace_id, email, role, hash, actor.user_id],
      );
      transaction.emit('member.invited', causedBy(actor), { email, role });
      return { ...invitation!, invite_code, invite_url: inviteLink(this.settings.public_url, invite_code) };
    });
  }

  @Handles(listInvitations)
  async list({ workspace_id }: InWorkspace) {
    return {
      items: await this.store.query<Invitation>(
        'SELECT * FROM invitations WHERE workspace_id = $1 AND expires_at > now() ORDER BY expires_at',
        [workspace_id],
      ),
    };
  }

  @Handles(revokeInvitation)
  revoke({ workspace_id, invitation_id }: InvitationRef, actor: Member) {
    return this.store.transaction(async (transaction) => {
      const [invitation] = await transaction.query<Invitation>(
        'DELETE FROM invitations WHERE id = $1 AND workspace_id = $2 RETURNING *',
        [invitation_id, workspace_id],
      );
      if (!invitation) throw new RetinueError('invitation_not_found', 'This workspace has no such invitation.');
      transaction.emit('member.invitation_revoked', causedBy(actor), { email: invitation.email });
      return invitation;
    });
  }

  @Handles(previewInvitation)
  async preview({ code }: InvitationCode) {
    const [preview] = await this.store.query<InvitationPreview>(
      `SELECT w.name AS workspace_name, i.email, i.role, EXISTS (SELECT FROM users WHERE email = i.email) AS has_account
       FROM invitations i JOIN workspaces w ON w.id = i.workspace_id WHERE hash = $1 AND expires_at > now()`,
      [hashToken(code)],
    );
    if (!preview) throw invitationInvalid();
    return preview;
  }

  @Handles(acceptInvitation)
  accept({ code, name, password, session }: AcceptInvitation, actor: Actor) {
    return this.store.transaction(async (transaction) => {
      if (actor.kind === 'person') await holdToken(transaction, actor);
      const [invitation] = await transaction.query<Invitation>(
        'DELETE FROM invitations WHERE hash = $1 AND expires_at > now() RETURNING *',
        [hashToken(code)],
      );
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
