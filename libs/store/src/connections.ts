import pg from 'pg';
import { EventSubscriber, type AfterQueryEvent, type EntitySubscriberInterface } from 'typeorm';

/**
 * The pool's connection class. Between the pool and its borrower a plain connection has no listener, and Postgres
 * closing it just then would end the process. Its next query fails, which is how the borrower hears.
 */
export class WatchedClient extends pg.Client {
  static lastLostAt = -Infinity;

  constructor(config?: pg.ClientConfig) {
    super(config);
    const noteLoss = (): void => void (WatchedClient.lastLostAt = performance.now());
    this.on('error', noteLoss);
    // A server that is still starting refuses the connection, which ends without an `error` event.
    this.once('end', noteLoss).once('connect', () => this.off('end', noteLoss));
  }
}

/** After a failure that was caught and not passed on, Postgres answers COMMIT by rolling back, with no error. */
@EventSubscriber()
export class CommitCheck implements EntitySubscriberInterface {
  afterQuery({ query, rawResults }: AfterQueryEvent): void {
    if (query === 'COMMIT' && (rawResults as pg.QueryResult | undefined)?.command === 'ROLLBACK')
      throw new Error('A statement failed, so its transaction was rolled back.');
  }
}
