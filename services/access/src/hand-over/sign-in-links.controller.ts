import { randomUUID } from 'node:crypto';
import { Controller } from '@nestjs/common';
import { Answers, Handles } from '@retinue/bus';
import {
  issueSignInCode,
  redeemSignInLink,
  RetinueError,
  TOKEN_PREFIXES,
  type QueryInput,
  type RedeemSignInLink,
} from '@retinue/contracts';
import { hashToken, mintToken } from '@retinue/secrets';
import { InTheFuture, Store, type Transaction } from '@retinue/store';
import { CredentialIssuer } from '../machines/credential-issuer.js';
import { lockCredentials, lockToken } from '../people/credential-lock.js';
import { UserRow } from '../people/user.entity.js';
import { accountsOf, addUser, firstOwner } from '../people/users.js';
import { AccessSettings } from '../settings.js';
import { assertPasswordsAllowed, hashPassword } from '../sign-in/passwords.js';
import { SignInCodeRow } from '../sign-in/sign-in-code.entity.js';
import { revokeTokens, signIn, storePassword } from '../sign-in/tokens.js';
import { addWorkspace } from '../workspaces/new-workspace.js';
import { handOver, membershipsOfAddress } from './hand-over.js';

const FIRST_OWNER_EMAIL = 'owner@localhost';

async function addFirstOwner(transaction: Transaction, email = FIRST_OWNER_EMAIL): Promise<UserRow> {
  const owner = await addUser(transaction, { email, email_proved: true });
  await addWorkspace(transaction, randomUUID(), { name: 'Main' }, { kind: 'person', user_id: owner.id });
  return owner;
}

/** Finds the account that the operator means. Where several have an address that none has proved, a workspace must say which. */
async function namedAccount(transaction: Transaction, email: string, slug?: string): Promise<UserRow> {
  const memberships = await membershipsOfAddress(transaction, email);
  const accounts = slug
    ? memberships.filter(({ workspace }) => workspace!.slug === slug).map(({ user }) => user!)
    : await accountsOf(transaction, email);
  const [account] = accounts;
  if (!account)
    throw new RetinueError('member_not_found', `Nobody ${slug ? `in ${slug}` : 'here'} has the address ${email}.`);
  if (slug || account.email_proved || accounts.length === 1) return account;
  const slugs = memberships.map(({ workspace }) => workspace!.slug).join(', ');
  throw new RetinueError(
    'invalid_input',
    `${accounts.length} accounts have the address ${email}. Name a workspace of the one you mean with --member-of: ${slugs}.`,
  );
}

/** Issues the operator's links, and redeems them and the codes that people approve. */
@Controller()
export class SignInLinksController {
  constructor(
    private readonly store: Store,
    private readonly settings: AccessSettings,
    private readonly issuer: CredentialIssuer,
  ) {}

  /** A person has one code at a time: issuing another withdraws the last. */
  @Answers(issueSignInCode)
  issue({ email: given, member_of, same_person = false }: QueryInput<typeof issueSignInCode>) {
    const email = given?.trim().toLowerCase();
    return this.store.transaction(async (transaction) => {
      await transaction.lock('first-owner');
      const first = (await firstOwner(transaction)) ?? (await addFirstOwner(transaction, email));
      const user = email ? await namedAccount(transaction, email, member_of?.toLowerCase()) : first;
      const { token: code, hash } = mintToken(TOKEN_PREFIXES.link);
      await transaction.manager.upsert(
        SignInCodeRow,
        {
          hash,
          user_id: user.id,
          from_operator: true,
          for_same_person: same_person,
          expires_at: () => "now() + interval '1 hour'",
        },
        ['user_id', 'from_operator'],
      );
      return { code };
    });
  }

  @Handles(redeemSignInLink)
  async redeem({ code, password, session, device }: RedeemSignInLink) {
    if (password) assertPasswordsAllowed(this.settings);
    const { signedIn, isHandOver } = await this.store.transaction(async (transaction) => {
      const { manager } = transaction;
      const hash = hashToken(code);
      const link = await manager.findOneBy(SignInCodeRow, { hash });
      if (link) await lockCredentials(transaction, link.user_id);
      const { affected } = await manager.delete(SignInCodeRow, { hash, expires_at: InTheFuture() });
      if (!link || !affected)
        throw new RetinueError('link_invalid', 'This sign-in link has been used, or has expired.');
      const user = await manager.findOneByOrFail(UserRow, { id: link.user_id });
      const isHandOver = link.from_operator && !link.for_same_person && !user.email_proved;
      if (isHandOver) await handOver(transaction, user);
      if (password) await this.replacePassword(transaction, link, user, password);
      const minter = link.minted_by ? await lockToken(transaction, link.minted_by) : undefined;
      const by = link.from_operator ? 'link' : 'approval';
      return { signedIn: await signIn(transaction, user, { session, device, minter, by }), isHandOver };
    });
    if (isHandOver) await this.issuer.announceNewRevocations();
    return signedIn;
  }

  private async replacePassword(transaction: Transaction, link: SignInCodeRow, user: UserRow, password: string) {
    // Anyone with a token can approve a code, and must not get past the current password that way.
    if (!link.from_operator) throw new RetinueError('forbidden', "Only an operator's link can replace a password.");
    const hash = await hashPassword(this.settings, user.email, password);
    // The old password may be lost to someone else, who would keep what they signed in with.
    await revokeTokens(transaction, user.id);
    await transaction.manager.delete(SignInCodeRow, { user_id: user.id });
    await storePassword(transaction, user.id, hash);
  }
}
