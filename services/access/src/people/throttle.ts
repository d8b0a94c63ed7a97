import { Injectable, type OnModuleInit } from '@nestjs/common';
import { RetinueError } from '@retinue/contracts';
import { PeriodicWork } from '@retinue/flow';
import { Store } from '@retinue/store';

const WINDOW = `interval '15 minutes'`;

/** Counts wrong passwords, in Postgres so that all replicas agree. */
@Injectable()
export class Throttle implements OnModuleInit {
  constructor(
    private readonly store: Store,
    private readonly periodic: PeriodicWork,
  ) {}

  onModuleInit(): void {
    this.periodic.every(600_000, 'forget old attempts', () =>
      this.store.query(`DELETE FROM attempts WHERE since < now() - ${WINDOW}`),
    );
  }

  /** An attempt is counted before it is judged, so parallel guesses cannot slip past, and is given back if it was right. */
  async attempt(email: string, address: string, isRight: () => Promise<boolean>): Promise<boolean> {
    // Narrowest first: one address that is turned away stops counting against the account, and cannot lock its owner out.
    const limits: [key: string, limit: number][] = [
      [`pair ${address} ${email}`, 10],
      [`address ${address}`, 100],
      [`account ${email}`, 100],
    ];
    for (const [key, limit] of limits) {
      const [attempts] = await this.store.query<{ count: number; seconds: number }>(
        `INSERT INTO attempts AS a (key) VALUES ($1) ON CONFLICT (key) DO UPDATE
           SET count = CASE WHEN a.since < now() - ${WINDOW} THEN 1 ELSE a.count + 1 END,
               since = CASE WHEN a.since < now() - ${WINDOW} THEN now() ELSE a.since END
         RETURNING count, ceil(extract(epoch FROM since + ${WINDOW} - now()))::integer AS seconds`,
        [key],
      );
      const { count, seconds } = attempts!;
      if (count <= limit) continue;
      const message = `Too many wrong passwords. Try again in ${Math.ceil(seconds / 60)} min.`;
      throw new RetinueError('too_many_attempts', message, undefined, seconds);
    }
    if (!(await isRight())) return false;
    for (const [key] of limits) await this.store.query('UPDATE attempts SET count = count - 1 WHERE key = $1', [key]);
    return true;
  }
}
