import { Injectable, type OnModuleInit } from '@nestjs/common';
import { RetinueError, type Actor } from '@retinue/contracts';
import { PeriodicWork } from '@retinue/flow';
import { OlderThan, Store, type Transaction } from '@retinue/store';
import { Any } from 'typeorm';
import { lockCredentials } from '../people/credential-lock.js';
import { UserRow } from '../people/user.entity.js';
import { PasswordGuessesRow } from './password-guesses.entity.js';
import { countGuess } from './password-guesses.queries.js';
import { matchingHash } from './passwords.js';

const WINDOW = '15 minutes';
const GUESSES = { atOneEmail: 10, fromAllSources: 100, beforeSuspicion: 100, underSuspicion: 3 };

export const wrongPassword = () => new RetinueError('unauthenticated', 'The email address or the password is wrong.');

const sourceOf = (actor: Actor): string =>
  actor.kind === 'anonymous' ? String(actor.address) : actor.kind === 'run' ? actor.originator_id : actor.user_id;

/** The password may have been replaced or removed while it was being checked. It then stays until the commit. */
export async function holdPassword(transaction: Transaction, { id, password_hash }: UserRow): Promise<void> {
  await lockCredentials(transaction, id);
  if (!(await transaction.manager.existsBy(UserRow, { id, password_hash: password_hash! }))) throw wrongPassword();
}

/** Tries passwords, and counts the wrong ones in Postgres so that all replicas agree. */
@Injectable()
export class PasswordAttempts implements OnModuleInit {
  constructor(
    private readonly store: Store,
    private readonly periodic: PeriodicWork,
  ) {}

  onModuleInit(): void {
    this.periodic.every(600_000, 'forget old attempts', () =>
      this.store.manager.delete(PasswordGuessesRow, { since: OlderThan(WINDOW) }),
    );
  }

  /**
   * Returns the account, among these of one address, that has this password.
   * An attempt is counted before it is judged, so parallel guesses cannot slip past, and is given back if it was right.
   */
  async find(accounts: UserRow[], email: string, password: string, actor: Actor): Promise<UserRow | undefined> {
    const counted = await this.count(email, sourceOf(actor));
    const hashes = accounts.flatMap(({ password_hash }) => password_hash ?? []);
    const hash = await matchingHash(password, hashes);
    if (!hash) return undefined;
    // One account's password is a guess at the others, or anyone could try theirs freely from an account of that address.
    if (hashes.length === 1) await this.store.manager.decrement(PasswordGuessesRow, { key: Any(counted) }, 'count', 1);
    return accounts.find(({ password_hash }) => password_hash === hash);
  }

  /** Returns the keys that it counted under, or refuses the attempt. */
  private async count(email: string, source: string): Promise<string[]> {
    const keys = { source: `address ${source}`, pair: `pair ${source} ${email}`, account: `account ${email}` };
    // Many people can share a source, such as loopback or an office, so one that guesses a lot is slowed and never shut out.
    const isSuspect = (await countGuess(this.store, keys.source, WINDOW)).count > GUESSES.beforeSuspicion;
    // A source that is turned away stops counting against the account, and so cannot lock its owner out elsewhere.
    await this.countWithin(keys.pair, isSuspect ? GUESSES.underSuspicion : GUESSES.atOneEmail);
    await this.countWithin(keys.account, GUESSES.fromAllSources);
    return Object.values(keys);
  }

  private async countWithin(key: string, limit: number): Promise<void> {
    const { count, seconds } = await countGuess(this.store, key, WINDOW);
    if (count <= limit) return;
    const message = `Too many wrong passwords. Try again in ${Math.ceil(seconds / 60)} min.`;
    throw new RetinueError('too_many_attempts', message, undefined, seconds);
  }
}
