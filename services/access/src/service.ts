import { Module } from '@nestjs/common';
import { defineService } from '@retinue/service';
import { GrantsController } from './grants/grants.controller.js';
import { CredentialIssuer } from './machines/credential-issuer.js';
import { JoinTokensController } from './machines/join-tokens.controller.js';
import { MachinesController } from './machines/machines.controller.js';
import { migrations } from './migrations/index.js';
import { PasswordsController } from './people/passwords.controller.js';
import { TokenRow, UserRow } from './people/people.entities.js';
import { ProviderController } from './people/provider/provider.controller.js';
import { Provider } from './people/provider/provider.js';
import { SignInController } from './people/sign-in.controller.js';
import { Throttle } from './people/throttle.js';
import { TokensController } from './people/tokens.controller.js';
import { AccessSettings } from './settings.js';
import { InvitationsController } from './workspaces/invitations.controller.js';
import { MembersController } from './workspaces/members.controller.js';
import { WorkspacesController } from './workspaces/workspaces.controller.js';
import { MemberRow, WorkspaceRow } from './workspaces/workspaces.entities.js';

@Module({
  controllers: [
    SignInController,
    PasswordsController,
    ProviderController,
    TokensController,
    WorkspacesController,
    MembersController,
    InvitationsController,
    MachinesController,
    JoinTokensController,
    GrantsController,
  ],
  providers: [CredentialIssuer, Provider, Throttle],
})
class AccessModule {}

export const access = defineService({
  name: 'access',
  module: AccessModule,
  entities: [UserRow, TokenRow, WorkspaceRow, MemberRow],
  migrations,
  settings: AccessSettings,
});
