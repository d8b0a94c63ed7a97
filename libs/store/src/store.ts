import {
  duration,
  Field,
  int,
  newEvent,
  text,
  type Cause,
  type Command,
  type DomainEvent,
  type EventDetails,
  type EventType,
} from '@retinue/contracts';
import { settlesWithin } from '@retinue/flow';
import type { Environment, Logger } from '@retinue/observability';
import pg from 'pg';
import { DataSource, type EntityManager } from 'typeorm';
import { CommitCheck, WatchedClient } from './connections.js';
import {
  DurableCommands,
  type CommandOptions,
  type DurableCommand,
  type PreparedCommand,
  type SendCommand,
} from './durable-commands.js';
import { HandoverRow } from './handover.entity.js';
import { takeoverMigration, type Ask, type Takeover } from './handover.js';
import { IdempotencyKeyRow } from './idempotency-key.entity.js';
import { commonMigrations } from './migrations/index.js';
import { OutboxCommandRow, OutboxRow } from './outbox.entity.js';
import { Outbox } from './outbox.js';
import { insertCommand } from './outbox.queries.js';
import { LIFT_TIME_LIMIT, type Migration } from './sql-migration.js';
import { isOutdated, runPrepared } from './statements.js';

/** Postgres cancels a slow statement itself. A connection that stays silent for this much longer is given up. */
const SILENCE_MS = 5_000;

export class StoreSettings {
  @Field(text()) database_url!: string;
  @Field(int({ min: 2, max: 100 })) database_pool_size: number = 10;
  @Field(duration({ min: 100 })) database_statement_timeout: number = 20_000;
}

export interface Sql {
  /** TypeORM is the default way to read and write. */
  readonly manager: EntityManager;
  /** Runs a prepared statement. Only `*.queries.ts` files call it, with values in `parameters` and never in the text. */
  query<Row = unknown>(statement: string, parameters?: unknown[]): Promise<Row[]>;
}

export interface Transaction extends Sql {
  /** The event is stored with this transaction, and published once it has committed. */
  emit<Type extends EventType>(type: Type, cause: Cause, details: EventDetails[Type]): void;
  /** The command is stored with this transaction, sent once it has committed, and sent again until its owner answers. */
  command<In, Out>(command: Command<In, Out>, input: In, options?: CommandOptions): DurableCommand<Out>;
  /** Locks what has no row to lock, across all services, until this transaction ends. */
  lock(name: string): Promise<unknown>;
}

export interface StoreOptions {
  schema: string;
  entities: (new () => object)[];
  migrations: (Migration | Takeover)[];
  env: Environment;
  publish: (event: DomainEvent) => Promise<void>;
  send: SendCommand;
  ask: Ask;
  log: Logger;
}

/** One service's schema in Postgres. */
export class Store implements Sql {
  readonly manager: EntityManager;
  readonly outbox: Outbox;
  readonly commands: DurableCommands;

  private constructor(
    private readonly source: DataSource,
    private readonly settings: StoreSettings,
    private readonly options: StoreOptions,
  ) {
    this.manager = source.manager;
    this.outbox = new Outbox(this, options.publish);
    this.commands = new DurableCommands(this, options.send, options.log);
  }

  static async open(settings: StoreSettings, options: StoreOptions): Promise<Store> {
    const { schema, entities, env, ask, log } = options;
    const migrations = options.migrations.map((step) => ('from' in step ? takeoverMigration(step, ask, log) : step));
    const source = new DataSource({
      type: 'postgres',
      driver: pg,
      url: settings.database_url,
      schema,
      entities: [OutboxRow, OutboxCommandRow, IdempotencyKeyRow, HandoverRow, ...entities],
      subscribers: [CommitCheck],
      migrations: [...commonMigrations, ...migrations].map((migration) => migration(env)),
      installExtensions: false,
      applicationName: `retinue-${schema}`,
      poolSize: settings.database_pool_size,
      connectTimeoutMS: 5_000,
      poolErrorHandler: (err: unknown) => log.warn({ err }, 'database connection lost'),
      extra: {
        // Compiling a statement to machine code takes far longer than any of these statements runs.
        options: `-c search_path=${schema} -c jit=off`,
        statement_timeout: settings.database_statement_timeout,
        idleTimeoutMillis: 300_000,
        // Without this, pg deprecates starting a statement before the last one has been answered.
        pipeline: true,
        // After a failover, the old server may never close its connections.
        keepAlive: true,
        keepAliveInitialDelayMillis: 10_000,
        Client: WatchedClient,
      },
    });
    await source.initialize().catch((cause: Error) => {
      throw new Error(`Cannot connect to Postgres: ${cause.message}`, { cause });
    });
    const store = new Store(source, settings, options);
    await store.migrate();
    return store;
  }

  async query<Row = unknown>(text: string, values?: unknown[]): Promise<Row[]> {
    const query_timeout = this.settings.database_statement_timeout + SILENCE_MS;
    const runner = this.source.createQueryRunner();
    try {
      const client = (await runner.connect()) as pg.ClientBase;
      const run = () => runPrepared<Row>(client, { text, values, query_timeout });
      return await run().catch((error: unknown) => (isOutdated(error) ? run() : Promise.reject(error)));
    } finally {
      await runner.release();
    }
  }

  async transaction<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result> {
    const events: DomainEvent[] = [];
    const commands: PreparedCommand[] = [];
    const committing = this.source.transaction(async (manager) => {
      const client = (await manager.queryRunner!.connect()) as pg.ClientBase;
      let isOver = false;
      // A late statement would run outside any transaction, or inside that of the connection's next borrower.
      const query: Sql['query'] = (text, values) =>
        isOver ? Promise.reject(new Error('This transaction has ended.')) : runPrepared(client, { text, values });
      const transaction: Transaction = {
        manager,
        query,
        emit: (type, cause, details) => void events.push(newEvent(type, cause, details)),
        command: (command, input, options) => {
          const prepared = this.commands.prepare(command, input, options);
          commands.push(prepared);
          return prepared;
        },
        lock: (name) => query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [`retinue.${name}`]),
      };
      try {
        const outcome = await work(transaction);
        if (events.length > 0) await Outbox.write(transaction, events);
        for (const { row } of commands) await insertCommand(transaction, row);
        return outcome;
      } finally {
        isOver = true;
      }
    });
    const result = await committing.catch((error: unknown) => {
      this.commands.release(commands);
      throw error;
    });
    this.commands.relay(commands);
    if (events.length > 0) {
      this.outbox.relay(events).catch((err: unknown) => this.options.log.warn({ err }, 'events wait in the outbox'));
    }
    return result;
  }

  /** A transaction whose statements have no time limit, for clean-ups that no request waits for. */
  longTransaction<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result> {
    return this.transaction(async (transaction) => {
      await transaction.query(LIFT_TIME_LIMIT);
      return work(transaction);
    });
  }

  /** Durably records an event that goes with no other write. */
  record<Type extends EventType>(type: Type, cause: Cause, details: EventDetails[Type]): Promise<void> {
    return this.transaction((transaction) => Promise.resolve(transaction.emit(type, cause, details)));
  }

  /** As Postgres goes down some connections still answer, and it can be back before a failure is looked into. */
  get hasJustLostConnection(): boolean {
    return performance.now() - WatchedClient.lastLostAt < 2_000;
  }

  async isUp(): Promise<boolean> {
    const probe = this.query('SELECT 1').then(
      () => true,
      () => false,
    );
    return (await settlesWithin(probe, 2_000)) && probe;
  }

  async close(): Promise<void> {
    await settlesWithin(Promise.all([this.outbox.relay([]), this.commands.idle()]), 2_000);
    await this.source.destroy();
  }

  /** One process at a time does the work of this name, across all services. */
  exclusively(name: string, work: () => Promise<void>): Promise<void> {
    return this.longTransaction(async (transaction) => {
      await transaction.lock(name);
      await work();
    });
  }

  /** Migrations run under a lock, so that replicas can start together. */
  private async migrate(): Promise<void> {
    const { schema } = this.options;
    await this.exclusively(`migrate.${schema}`, async () => {
      // Asked first, because a role that owns only its schema may not even try to create one.
      const [existing] = await this.query('SELECT FROM pg_namespace WHERE nspname = $1', [schema]);
      if (!existing) await this.manager.query(`CREATE SCHEMA ${pg.escapeIdentifier(schema)}`);
      await this.source.runMigrations({ transaction: 'each' });
    });
  }
}
