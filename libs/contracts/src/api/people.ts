import { ROLES, type Role } from '../actors.js';
import { Empty, IdempotencyKey, InWorkspace, listOf, PagedInWorkspace, pageOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { email, Field, id, int, message, Nullable, oneOf, Optional, text, time } from '../schema/index.js';

const { call } = operationsOf('access', 'People');

export class User {
  @Field(id()) id!: string;
  @Field(text()) email!: string;
  @Field(text()) name!: string;
  @Field(time()) created_at!: string;
}

export const getMe = call('getMe', {
  summary: 'Say who the token belongs to',
  route: 'GET /me',
  who: 'person',
  input: Empty,
  output: User,
});

export class Token {
  @Field(id()) id!: string;
  @Field(text()) name!: string;
  @Nullable(time(), 'Null if it never expires.') expires_at!: string | null;
  @Field(time()) created_at!: string;
}

export class NewToken extends Token {
  @Field(text(), 'Shown this once.') token!: string;
}

export class CreateToken {
  @Field(text({ min: 1, max: 100, trim: true })) name!: string;
  @Optional(int({ min: 0, max: 365 }), '30, 90 (the default) or 365; 0 for a token that never expires.')
  expires_in_days?: number;
  @IdempotencyKey() idempotency_key?: string;
}

export const createToken = call('createToken', {
  summary: 'Create a personal token',
  route: 'POST /tokens',
  who: 'person',
  creates: true,
  input: CreateToken,
  output: NewToken,
  errors: ['already_created'],
});

export const listTokens = call('listTokens', {
  summary: 'List your personal tokens',
  route: 'GET /tokens',
  who: 'person',
  input: Empty,
  output: listOf(Token),
});

export class TokenRef {
  @Field(id()) token_id!: string;
}

export const revokeToken = call('revokeToken', {
  summary: 'Revoke a personal token',
  route: 'DELETE /tokens/{token_id}',
  who: 'person',
  input: TokenRef,
  output: Token,
  errors: ['token_not_found'],
});

export class SignedIn {
  @Field(message(User)) user!: User;
  @Field(text(), 'A personal token that lasts 90 days.') token!: string;
  @Nullable(id(), 'The workspace to start in.') workspace_id!: string | null;
}

export class RedeemSignInLink {
  @Field(text({ min: 1, max: 200, trim: true }), 'The part of the link after `#`.') code!: string;
}

export const redeemSignInLink = call('redeemSignInLink', {
  summary: 'Exchange a one-time sign-in link for a personal token',
  route: 'POST /sign-in/link',
  who: 'anyone',
  input: RedeemSignInLink,
  output: SignedIn,
  errors: ['link_invalid'],
});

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

export class SetMemberRole extends InWorkspace {
  @Field(id()) user_id!: string;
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
}

export class Invitation {
  @Field(id()) id!: string;
  @Field(id()) workspace_id!: string;
  @Field(text()) email!: string;
  @Field(oneOf(ROLES)) role!: Role;
  @Field(text(), 'Works once, and is shown this once.') invite_code!: string;
  @Field(time()) expires_at!: string;
  
}

export const inviteMember = call('inviteMember', {
  summary: 'Invite someone. No mail is sent: pass the code on yourself',
  route: 'POST /workspaces/{workspace_id}/invitations',
  who: 'admin',
  creates: true,
  input: InviteMember,
  output: Invitation,
  errors: ['already_member'],
});

export class AcceptInvitation {
  @Field(text({ min: 1, max: 200, trim: true })) code!: string;
  @Optional(text({ min: 1, max: 100, trim: true }), 'Your name, if you are new here.') name?: string;
}

export const acceptInvitation = call('acceptInvitation', {
  summary: 'Accept an invitation. Someone who already has an account must send its token',
  route: 'POST /invitations/accept',
  who: 'anyone',
  input: AcceptInvitation,
  output: SignedIn,
  errors: ['link_invalid', 'unauthenticated'],
});
