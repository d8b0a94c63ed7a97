import {
  Field,
  int,
  newEvent,
  text,
  type Cause,
  type DomainEvent,
  type EventDetails,
  type EventType,
} from '@retinue/contracts';
import { settlesWithin } from '@retinue/flow';
import type { Logger } from '@retinue/observability';
import pg from 'pg';
import { DataSource, type EntityManager } from 'typeorm';
import { commonMigrations, type Migration } from './migrations.js';
import { Outbox } from './outbox.js';

export class StoreSettings {
  @Field(text()) database_url!: string;
  @Field(int({ min: 2, max: 100 })) database_pool_size: number = 10;
}

export interface Sql {
  /** TypeORM, for plain reads and writes of entities. */
  readonly manager: EntityManager;
  /** A prepared statement, for hot paths and for what only SQL can say. Values go in `parameters`, never in the text. */
  query<Row = unknown>(statement: string, parameters?: unknown[]): Promise<Row[]>;
}

export interface Transaction extends Sql {
  /** Stored with this transaction, and published once it has committed. */
  emit<Type extends EventType>(type: Type, cause: Cause, details: EventDetails[Type]): void;
  /** For what has no row to lock. Held until this transaction ends, across all services. */
  lock(name: string): Promise<unknown>;
}

export interface StoreOptions {
  schema: string;
  entities: (new () => object)[];
  migrations: Migration[];
  publish: (event: DomainEvent) => Promise<void>;
  log: Logger;
}

const statementNames = new Map<string, string>();
const { TIMESTAMPTZ } = pg.types.builtins;
const parseTime = pg.types.getTypeParser(TIMESTAMPTZ) as (value: string) => Date;
const types = new pg.TypeOverrides();
types.setTypeParser(TIMESTAMPTZ, (value) => parseTime(value).toISOString());

async function runPrepared<Row>(
  client: pg.Pool | pg.PoolClient,
  statement: string,
  values?: unknown[],
): Promise<Row[]> {
  let name = statementNames.get(statement);
  if (!name) statementNames.set(statement, (name = `retinue_${statementNames.size}`));
  return (await client.query({ name, text: statement, values, types })).rows as Row[];
}

const TRANSACTIONS_PER_PLAN = 100;
const transactionCounts = new WeakMap<pg.PoolClient, number>();

/** A plan made for a near-empty table scans it, and Postgres keeps that plan until the next ANALYZE, a minute or more away. */
async function renewPlans(client: pg.PoolClient): Promise<void> {
  const count = (transactionCounts.get(client) ?? 0) + 1;
  transactionCounts.set(client, count);
  if (count % TRANSACTIONS_PER_PLAN === 0) await client.query('DISCARD PLANS');
}

/** One service's schema in Postgres. */
export class Store implements Sql {
  readonly manager: EntityManager;
  readonly outbox: Outbox;
  private readonly pool: pg.Pool;

  private constructor(
    private readonly source: DataSource,
    private readonly options: StoreOptions,
  ) {
    this.manager = source.manager;
    this.pool = (source.driver as unknown as { master: pg.Pool }).master;
    this.outbox = new Outbox(this, options.publish);
  }

  static async open(settings: StoreSettings, options: StoreOptions): Promise<Store> {
    const { schema, entities, migrations, log } = options;
    const source = new DataSource({
      type: 'postgres',
      driver: pg,
      url: settings.database_url,
      schema,
      entities,
      migrations: [...commonMigrations, ...migrations],
      installExtensions: false,
      applicationName: `retinue-${schema}`,
      poolSize: settings.database_pool_size,
      connectTimeoutMS: 5_000,
      poolErrorHandler: (err: unknown) => log.warn({ err }, 'database connection lost'),
      // A bitmap scan never marks dead index entries, so counting held slots would reread every ended task until a vacuum.
      extra: { options: `-c search_path=${schema} -c jit=off -c enable_bitmapscan=off`, idleTimeoutMillis: 300_000 },
    });
    await source.initialize().catch((cause: Error) => {
      throw new Error(`Cannot connect to Postgres: ${cause.message}`, { cause });
    });
    const store = new Store(source, options);
    await store.migrate();
    return store;
  }

  query<Row = unknown>(statement: string, parameters?: unknown[]): Promise<Row[]> {
    return runPrepared(this.pool, statement, parameters);
  }

  async transaction<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result> {
    const events: DomainEvent[] = [];
    const result = await this.source.transaction(async (manager) => {
      const client = (await manager.queryRunner!.connect()) as pg.PoolClient;
      await renewPlans(client);
      const transaction: Transaction = {
        manager,
        query: (statement, parameters) => runPrepared(client, statement, parameters),
        emit: (type, cause, details) => void events.push(newEvent(type, cause, details)),
        lock: (name) =>
          runPrepared(client, 'SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [`retinue.${name}`]),
      };
      const outcome = await work(transaction);
      if (events.length > 0) await Outbox.write(transaction, events);
      return outcome;
    });
    if (events.length > 0) {
      this.outbox.relay(events).catch((err: unknown) => this.options.log.warn({ err }, 'events wait in the outbox'));
    }
    return result;
  }

  /** Durably records an event that goes with no other write. */
  record<Type extends EventType>(type: Type, cause: Cause, details: EventDetails[Type]): Promise<void> {
    return this.transaction((transaction) => Promise.resolve(transaction.emit(type, cause, details)));
  }

  async isUp(): Promise<boolean> {
    const probe = this.query('SELECT 1').then(
      () => true,
      () => false,
    );
    return (await settlesWithin(probe, 2_000)) && probe;
  }

  async close(): Promise<void> {
    await settlesWithin(this.outbox.relay([]), 2_000);
    await this.source.destroy();
  }

  /** One process at a time does the work of this name, across all services. */
  exclusively(name: string, work: () => Promise<void>): Promise<void> {
    return this.transaction(async (transaction) => {
      await transaction.lock(name);
      await work();
    });
  }

  /** Under a lock, so that replicas can start together. */
  private async migrate(): Promise<void> {
    const { schema } = this.options;
    await this.exclusively(`migrate.${schema}`, async () => {
      // Asked first, because a role that owns only its schema may not even try to create one.
      const [existing] = await this.query('SELECT FROM pg_namespace WHERE nspname = $1', [schema]);
      if (!existing) await this.pool.query(`CREATE SCHEMA ${pg.escapeIdentifier(schema)}`);
      await this.source.runMigrations({ transaction: 'each' });
    });
  }
}
