import { Injectable, type OnModuleInit } from '@nestjs/common';
import { RetinueError } from '@retinue/contracts';
import { PeriodicWork } from '@retinue/flow';
import { OlderThan, Store } from '@retinue/store';
import { PasswordGuessesRow } from './password-guesses.entity.js';
import { countGuess } from './throttle.queries.js';

const WINDOW = '15 minutes';

/** Counts wrong passwords, in Postgres so that all replicas agree. */
@Injectable()
export class Throttle implements OnModuleInit {
  constructor(
    private readonly store: Store,
    private readonly periodic: PeriodicWork,
  ) {}

  onModuleInit(): void {
    this.periodic.every(600_000, 'forget old attempts', () =>
      this.store.manager.delete(PasswordGuessesRow, { since: OlderThan(WINDOW) }),
    );
  }

  /** An attempt is counted before it is judged, so parallel guesses cannot slip past, and is given back if it was right. */
  async attempt(email: string, address: string, isRight: () => Promise<boolean>): Promise<boolean> {
    // The narrowest comes first: an address that is turned away stops counting against the account, and cannot lock its owner out.
    const limits: [key: string, limit: number][] = [
      [`pair ${address} ${email}`, 10],
      [`address ${address}`, 100],
      [`account ${email}`, 100],
    ];
    for (const [key, limit] of limits) {
      const { count, seconds } = await countGuess(this.store, key, WINDOW);
      if (count <= limit) continue;
      const message = `Too many wrong passwords. Try again in ${Math.ceil(seconds / 60)} min.`;
      throw new RetinueError('too_many_attempts', message, undefined, seconds);
    }
    if (!(await isRight())) return false;
    for (const [key] of limits) await this.store.manager.decrement(PasswordGuessesRow, { key }, 'count', 1);
    return true;
  }
}
