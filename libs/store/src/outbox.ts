import type { DomainEvent } from '@retinue/contracts';
import { Batcher } from '@retinue/flow';
import { OlderThan } from './columns.js';
import { OutboxRow } from './outbox.entity.js';
import { deleteEvents, insertEvents, secondsOfLag } from './outbox.queries.js';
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

  /** Stores events without relaying them. `relayLeftovers` publishes them a second or two later. */
  static write(sql: Sql, events: DomainEvent[]): Promise<unknown> {
    return insertEvents(sql, events);
  }

  /** Relays events that have just been committed. */
  relay(events: DomainEvent[]): Promise<void> {
    return this.batcher.add(events);
  }

  /** Relays events that a crash or an outage left behind. */
  async relayLeftovers(): Promise<void> {
    let rows;
    do {
      rows = await this.sql.manager.find(OutboxRow, {
        where: { created_at: OlderThan('1 second') },
        order: { position: 'ASC' },
        take: RELAY_BATCH,
      });
      if (rows.length > 0) await this.deliver(rows.map(({ event }) => event));
    } while (rows.length === RELAY_BATCH);
  }

  lagSeconds(): Promise<number> {
    return secondsOfLag(this.sql);
  }

  private async deliver(events: DomainEvent[]): Promise<void> {
    await Promise.all(events.map(this.publish));
    await deleteEvents(
      this.sql,
      events.map(({ id }) => id),
    );
  }
}
