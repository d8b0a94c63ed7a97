import { ROLES, type Role } from '../actors.js';
import { IdempotencyKey, InWorkspace, listOf, PagedInWorkspace, pageOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { bool, email, Field, id, oneOf, Optional, text, time } from '../schema/index.js';
import { newPassword, SignedIn, SignInOptions } from './people.js';

const { call } = operationsOf('access', 'Members');

export class WorkspaceMember {
  @Field(id()) user_id!: string;
  @Field(id()) workspace_id!: string;
  @Field(text()) email!: string;
  @Field(text()) name!: string;
  @Field(oneOf(ROLES)) role!: Role;
  @Field(time()) created_at!: string;
}

export const listMembers = call('listMembers', {
  summary: "List a workspace's members",
  route: 'GET /workspaces/{workspace_id}/members',
  who: 'member',
  input: PagedInWorkspace,
  output: pageOf(WorkspaceMember),
});

export class MemberRef extends InWorkspace {
  @Field(id()) user_id!: string;
}

export const removeMember = call('removeMember', {
  summary: 'Leave a workspace or, as an admin, remove someone. Their runs stop, their runtimes go offline, agents on those are archived, and their Access is erased',
  route: 'DELETE /workspaces/{workspace_id}/members/{user_id}',
  who: 'member',
  input: MemberRef,
  output: WorkspaceMember,
  errors: ['member_not_found', 'last_owner'],
});

export class SetMemberRole extends MemberRef {
  @Field(oneOf(ROLES)) role!: Role;
}

export const setMemberRole = call('setMemberRole', {
  summary: "Change a member's role. Only owners give or take the owner role",
  route: 'PATCH /workspaces/{workspace_id}/members/{user_id}',
  who: 'admin',
  input: SetMemberRole,
  output: WorkspaceMember,
  errors: ['member_not_found', 'last_owner'],
});

export class InviteMember extends InWorkspace {
  @Field(email()) email!: string;
  @Optional(oneOf(['admin', 'member']), '`member` by default.') role?: 'admin' | 'member';
  @IdempotencyKey() idempotency_key?: string;
}

export class Invitation {
  @Field(id()) id!: string;
  @Field(id()) workspace_id!: string;
  @Field(text()) email!: string;
  @Field(oneOf(ROLES)) role!: Role;
  @Field(time()) expires_at!: string;
}

export class NewInvitation extends Invitation {
  @Field(text(), 'Works once, and is shown this once.') invite_code!: string;
  @Field(text(), 'The same code, as a link.') invite_url!: string;
}

export const inviteMember = call('inviteMember', {
  summary: 'Invite someone. No mail is sent: pass the code on yourself',
  route: 'POST /workspaces/{workspace_id}/invitations',
  who: 'admin',
  showsOnce: 'invitation',
  creates: true,
  input: InviteMember,
  output: NewInvitation,
  errors: ['already_member', 'already_created'],
});

const invitationCode = text({ min: 1, max: 200, trim: true });

export class InvitationCode {
  @Field(invitationCode) code!: string;
}

export class InvitationPreview {
  @Field(text()) workspace_name!: string;
  @Field(text()) email!: string;
  @Field(oneOf(ROLES)) role!: Role;
  @Field(bool(), "The address is the caller's own, or an account has proved it. Either way, that account must accept.") has_account!: boolean;
}

export const previewInvitation = call('previewInvitation', {
  summary: 'Say what an invitation is for, without spending it',
  route: 'POST /invitations/preview',
  who: 'anyone',
  changesNothing: true,
  input: InvitationCode,
  output: InvitationPreview,
  errors: ['link_invalid'],
});

export class AcceptInvitation extends SignInOptions {
  @Field(invitationCode) code!: string;
  @Optional(text({ min: 1, max: 100, trim: true }), 'Your name, if you are new here.') name?: string;
  @Optional(newPassword(), 'The password of your account with this address, or else of the new one.') password?: string;
}

export const acceptInvitation = call('acceptInvitation', {
  summary: 'Accept an invitation. An existing account joins by sending its token or its password',
  route: 'POST /invitations/accept',
  who: 'anyone',
  input: AcceptInvitation,
  output: SignedIn,
  errors: ['link_invalid', 'unauthenticated', 'too_many_attempts', 'sign_in_method_off'],
});

export const listInvitations = call('listInvitations', {
  summary: 'List the invitations that are still open',
  route: 'GET /workspaces/{workspace_id}/invitations',
  who: 'admin',
  input: InWorkspace,
  output: listOf(Invitation),
});

export class InvitationRef extends InWorkspace {
  @Field(id()) invitation_id!: string;
}

export const revokeInvitation = call('revokeInvitation', {
  summary: 'Withdraw an invitation',
  route: 'DELETE /workspaces/{workspace_id}/invitations/{invitation_id}',
  who: 'admin',
  input: InvitationRef,
  output: Invitation,
  errors: ['invitation_not_found'],
});
