import type { DomainEvent } from '@retinue/contracts';
import { Batcher } from '@retinue/flow';
import type { Sql } from './store.js';

const RELAY_BATCH = 500;
/** What follows from an event can wait until its cause has been answered, or its run has started. */
const GATHER_MS = 20;

/** Events are rows until the stream has them. One that is published twice is recognised by its id. */
export class Outbox {
  private readonly batcher = new Batcher<DomainEvent[]>((groups) => this.deliver(groups.flat()), {
    gatherMs: GATHER_MS,
  });

  constructor(
    private readonly sql: Sql,
    private readonly publish: (event: DomainEvent) => Promise<void>,
  ) {}

  /** Throws at once if it cannot be sent, so that no COMMIT is sent behind it. */
  static write(transaction: Sql, events: DomainEvent[]): Promise<unknown> {
    return transaction.query(
      `INSERT INTO outbox (id, event) SELECT (event ->> 'id')::uuid, event FROM json_array_elements($1) AS event`,
      [JSON.stringify(events)],
    );
  }

  /** Relays events that have just been committed. */
  relay(events: DomainEvent[]): Promise<void> {
    return this.batcher.add(events);
  }

  /** Relays events that a crash or an outage left behind. */
  async relayLeftovers(): Promise<void> {
    let rows;
    do {
      rows = await this.sql.query<{ event: DomainEvent }>(
        `SELECT event FROM outbox WHERE created_at < now() - interval '1 second' ORDER BY position LIMIT ${RELAY_BATCH}`,
      );
      if (rows.length > 0) await this.deliver(rows.map(({ event }) => event));
    } while (rows.length === RELAY_BATCH);
  }

  async lagSeconds(): Promise<number> {
    const [oldest] = await this.sql.query<{ lag: number | null }>(
      'SELECT extract(epoch FROM now() - min(created_at))::float8 AS lag FROM outbox',
    );
    return oldest?.lag ?? 0;
  }

  private async deliver(events: DomainEvent[]): Promise<void> {
    await Promise.all(events.map(this.publish));
    await this.sql.query('DELETE FROM outbox WHERE id = ANY($1)', [events.map(({ id }) => id)]);
  }
}
