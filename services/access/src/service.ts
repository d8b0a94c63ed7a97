import { Module } from '@nestjs/common';
import { defineService } from '@retinue/service';
import { AccessChecksController } from './grants/access-checks.controller.js';
import { GrantRow } from './grants/grant.entity.js';
import { GrantsController } from './grants/grants.controller.js';
import { OwnersController } from './grants/owners.controller.js';
import { CredentialIssuer } from './machines/credential-issuer.js';
import { EnrolmentRow } from './machines/enrolment.entity.js';
import { JoinTokenRow } from './machines/join-token.entity.js';
import { JoinTokensController } from './machines/join-tokens.controller.js';
import { MachineRow } from './machines/machine.entity.js';
import { MachinesController } from './machines/machines.controller.js';
import { RevokedKeyRow } from './machines/revoked-key.entity.js';
import { InvitationRow } from './membership/invitation.entity.js';
import { InvitationsController } from './membership/invitations.controller.js';
import { MembersController } from './membership/members.controller.js';
import { WorkspaceDeletionController } from './membership/workspace-deletion.controller.js';
import { migrations } from './migrations/index.js';
import { TokenRow } from './people/token.entity.js';
import { UserRow } from './people/user.entity.js';
import { IdentityRow } from './provider/identity.entity.js';
import { ProviderController } from './provider/provider.controller.js';
import { Provider } from './provider/provider.js';
import { AccessSettings } from './settings.js';
import { AuthenticationController } from './sign-in/authentication.controller.js';
import { PasswordGuessesRow } from './sign-in/password-guesses.entity.js';
import { PasswordsController } from './sign-in/passwords.controller.js';
import { SignInCodeRow } from './sign-in/sign-in-code.entity.js';
import { SignInController } from './sign-in/sign-in.controller.js';
import { PasswordAttempts } from './sign-in/password-attempts.js';
import { UnknownKeys } from './machines/unknown-keys.js';
import { SignInLinksController } from './hand-over/sign-in-links.controller.js';
import { TokensController } from './sign-in/tokens.controller.js';
import { MemberRow } from './workspaces/member.entity.js';
import { WorkspaceRevisionRow, WorkspaceRow } from './workspaces/workspace.entity.js';
import { WorkspacesController } from './workspaces/workspaces.controller.js';

@Module({
  controllers: [
    AuthenticationController,
    SignInController,
    SignInLinksController,
    PasswordsController,
    ProviderController,
    TokensController,
    WorkspacesController,
    WorkspaceDeletionController,
    MembersController,
    InvitationsController,
    MachinesController,
    JoinTokensController,
    GrantsController,
    OwnersController,
    AccessChecksController,
  ],
  providers: [CredentialIssuer, UnknownKeys, Provider, PasswordAttempts],
})
class AccessModule {}

export const access = defineService({
  name: 'access',
  module: AccessModule,
  entities: [
    UserRow,
    TokenRow,
    SignInCodeRow,
    PasswordGuessesRow,
    IdentityRow,
    WorkspaceRow,
    WorkspaceRevisionRow,
    MemberRow,
    InvitationRow,
    MachineRow,
    EnrolmentRow,
    JoinTokenRow,
    RevokedKeyRow,
    GrantRow,
  ],
  migrations,
  settings: AccessSettings,
});
