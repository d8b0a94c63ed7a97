import { Controller } from '@nestjs/common';
import { Answers, Bus, Handles } from '@retinue/bus';
import {
  finishProviderSignIn,
  getSignInMethods,
  hasCode,
  RetinueError,
  startProviderSignIn,
  unlinkIdentity,
  type Actor,
  type FinishProviderSignIn,
  type QueryInput,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { CredentialIssuer } from '../machines/credential-issuer.js';
import { UserRow } from '../people/user.entity.js';
import { AccessSettings } from '../settings.js';
import { announce, signIn } from '../sign-in/tokens.js';
import { admit } from './identities.js';
import { IdentityRow } from './identity.entity.js';
import { Provider } from './provider.js';
import { rulesMetBy } from './role-rules.js';

@Controller()
export class ProviderController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly settings: AccessSettings,
    private readonly provider: Provider,
    private readonly issuer: CredentialIssuer,
  ) {}

  @Handles(getSignInMethods)
  methods() {
    return Promise.resolve({ password: this.settings.oidc_allow_passwords, provider: this.provider.name });
  }

  @Handles(startProviderSignIn)
  start() {
    return this.provider.start();
  }

  @Handles(finishProviderSignIn)
  async finish(input: FinishProviderSignIn, actor: Actor) {
    const { session, device } = input;
    const signedInAs = actor.kind === 'person' ? actor.user_id : undefined;
    try {
      const identity = await this.provider.identify(input);
      const signedIn = await this.store.transaction(async (transaction) => {
        const user = await admit(transaction, { identity, met: rulesMetBy(identity, this.provider.rules), signedInAs });
        return signIn(transaction, user, { session, device, by: 'provider' });
      });
      await this.issuer.announceNewRevocations();
      return signedIn;
    } catch (error) {
      // Someone who is turned away has no workspace, and so no audit log.
      if (hasCode(error, 'sign_in_refused')) this.bus.log.info({ reason: error.message }, 'refused a sign-in');
      throw error;
    }
  }

  @Answers(unlinkIdentity)
  unlink({ email }: QueryInput<typeof unlinkIdentity>) {
    return this.store.transaction(async (transaction) => {
      const { manager } = transaction;
      const user = await manager.findOneBy(UserRow, { email: email.trim().toLowerCase(), email_proved: true });
      const identities = user
        ? await manager.find(IdentityRow, { where: { user_id: user.id }, lock: { mode: 'pessimistic_write' } })
        : [];
      if (identities.length === 0)
        throw new RetinueError('member_not_found', `Nobody has signed in through a provider as ${email}.`);
      for (const identity of identities) {
        await manager.delete(IdentityRow, { ...identity });
        await announce(transaction, 'member.identity_unlinked', identity.user_id, identity, 'operator');
      }
      return {};
    });
  }
}
