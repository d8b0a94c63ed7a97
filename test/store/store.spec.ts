import { chmodSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parse } from '@retinue/contracts';
import { LocalServers } from '@retinue/local-servers';
import { createLogger } from '@retinue/observability';
import { sqlMigration, Store, StoreSettings } from '@retinue/store';
import { copyBlankDatabase } from '@retinue/testing/blank-database';
import { Entity, getMetadataArgsStorage, PrimaryColumn } from 'typeorm';

let directory, servers, store;

@Entity('things')
class Thing {
  @PrimaryColumn('integer') id: number;
}

const open = (settings, migrations, schema = 'example', entities = [Thing]) =>
  Store.open(
    parse(StoreSettings, { database_url: servers.env.RETINUE_DATABASE_URL, database_pool_size: 2, ...settings }),
    {
      schema,
      entities,
      migrations,
      env: {},
      publish: () => Promise.resolve(),
      // No other service has rows to hand over.
      ask: () => Promise.resolve([]),
      log: createLogger({ log_level: 'silent' }),
    },
  );

beforeAll(async () => {
  directory = mkdtempSync(join(tmpdir(), 'retinue-'));
  chmodSync(directory, 0o755);
  await copyBlankDatabase(join(directory, 'servers'));
  servers = await LocalServers.start(join(directory, 'servers'), {}, console.error);
  store = await open({}, [sqlMigration('Things', '2027-01-01T00:01Z', 'CREATE TABLE things (id integer PRIMARY KEY)')]);
});
afterAll(async () => {
  await store?.close();
  await servers?.stop();
  rmSync(directory, { recursive: true, force: true });
});
beforeEach(() => store.query('DELETE FROM things'));

const add = (sql, id) => sql.query('INSERT INTO things VALUES ($1)', [id]);
const stored = () => store.query('SELECT id FROM things');

describe('a transaction', () => {
  it('fails if one of its statements did, even one whose failure was passed over', async () => {
    const careless = store.transaction(async (transaction) => {
      await add(transaction, 1);
      await add(transaction, 1).catch(() => undefined);
    });
    await expect(careless).rejects.toThrow('rolled back');
    expect(await stored()).toEqual([]);
  });

  it('undoes what TypeORM saved in it', async () => {
    const failing = store.transaction(async ({ manager }) => {
      await manager.save(Thing, { id: 1 });
      throw new Error('Refused.');
    });
    await expect(failing).rejects.toThrow('Refused.');
    expect(await stored()).toEqual([]);
  });

  it('fails when Postgres closes its connection, and the next one works', async () => {
    const cut = store.transaction(async (transaction) => {
      await add(transaction, 1);
      await transaction.query('SELECT pg_terminate_backend(pg_backend_pid())');
    });
    await expect(cut).rejects.toThrow('terminating connection');
    expect(store.hasJustLostConnection).toBe(true);
    await store.transaction((transaction) => add(transaction, 2));
    expect(await stored()).toEqual([{ id: 2 }]);
  });

  it('writes nothing for work that goes on after it has failed', async () => {
    let straggler;
    const failing = store.transaction((transaction) => {
      straggler = add(transaction, 1).then(() => add(transaction, 2));
      return Promise.all([straggler, Promise.reject(new Error('Refused.'))]);
    });
    await expect(failing).rejects.toThrow('Refused.');
    await expect(straggler).rejects.toThrow('has ended');
    expect(await stored()).toEqual([]);
  });
});

describe('a statement that outlasts the time limit', () => {
  const SLOW = 'SELECT pg_sleep(0.7)';
  let impatient;
  beforeAll(async () => {
    impatient = await open({ database_statement_timeout: '500ms' }, [sqlMigration('Slow', '2027-01-01T00:02Z', SLOW)]);
  });
  afterAll(() => impatient?.close());

  it('is let run in a migration and in a long transaction', async () => {
    expect(await impatient.query("SELECT FROM migrations WHERE name LIKE 'Slow%'")).toHaveLength(1);
    expect(await impatient.longTransaction((sql) => sql.query(SLOW))).toHaveLength(1);
  });

  it('is cancelled anywhere else', async () => {
    await expect(impatient.query(SLOW)).rejects.toThrow('statement timeout');
    await expect(impatient.manager.query(SLOW)).rejects.toThrow('statement timeout');
    await expect(impatient.transaction((sql) => sql.query(SLOW))).rejects.toThrow('statement timeout');
  });
});

describe('after a newer replica has added a column', () => {
  const READ = 'SELECT * FROM things WHERE id = $1';
  const inTransaction = () => store.transaction((transaction) => transaction.query(`${READ} FOR UPDATE`, [1]));
  beforeEach(() => add(store, 1));

  it('goes on with reads, and with the transactions that follow', async () => {
    await store.query(READ, [1]);
    await inTransaction();
    await store.query('ALTER TABLE things ADD sooner integer DEFAULT 7');

    expect(await store.query(READ, [1])).toMatchObject([{ id: 1, sooner: 7 }]);
    expect(await inTransaction()).toMatchObject([{ id: 1, sooner: 7 }]);
  });

  it('fails at most one transaction', async () => {
    await inTransaction();
    await store.query('ALTER TABLE things ADD later integer DEFAULT 7');
    await inTransaction().catch(() => undefined);

    expect(await inTransaction()).toMatchObject([{ id: 1, later: 7 }]);
  });
});

describe("a service's entities", () => {
  const sourceOf = (service) => resolve('services', service, 'src');
  const services = readdirSync('services').filter((service) => existsSync(join(sourceOf(service), 'migrations')));

  async function entitiesOf(service) {
    const files = readdirSync(sourceOf(service), { recursive: true }).filter((file) => file.endsWith('.entity.ts'));
    const exported = [];
    for (const file of files) exported.push(...Object.values(await import(join(sourceOf(service), file))));
    return exported.filter((value) => getMetadataArgsStorage().tables.some(({ target }) => target === value));
  }

  const describeColumn = (table, name, type, { isArray, isNullable, isPrimary }) =>
    `${table}.${name} ${type}${isArray ? '[]' : ''}${isNullable ? '' : ' NOT NULL'}${isPrimary ? ' PRIMARY KEY' : ''}`;

  async function columnsOf({ manager: { dataSource } }) {
    const declared = dataSource.entityMetadatas.flatMap(({ tableName, columns }) =>
      columns.map((column) =>
        describeColumn(tableName, column.databaseName, dataSource.driver.normalizeType(column), column),
      ),
    );
    const names = await dataSource.query(
      "SELECT schemaname || '.' || tablename AS name FROM pg_tables WHERE schemaname = current_schema AND tablename <> 'migrations'",
    );
    const runner = dataSource.createQueryRunner();
    const tables = await runner.getTables(names.map(({ name }) => name)).finally(() => runner.release());
    const migrated = tables.flatMap(({ name, columns }) =>
      columns.map((column) => describeColumn(name.split('.').at(-1), column.name, column.type, column)),
    );
    return { declared: declared.toSorted(), migrated: migrated.toSorted() };
  }

  it('include those of the tables that every service has', async () => {
    const bare = await open({}, [], 'bare', []);
    const { declared, migrated } = await columnsOf(bare).finally(() => bare.close());
    expect(migrated).toContain('idempotency_keys.key_hash bytea NOT NULL PRIMARY KEY');
    expect(declared).toEqual(migrated);
  });

  for (const service of services)
    it(`match the tables, columns, types and keys that the migrations of ${service} make`, async () => {
      const { migrations } = await import(join(sourceOf(service), 'migrations/index.ts'));
      const opened = await open({}, migrations, service.replaceAll('-', '_'), await entitiesOf(service));
      const { declared, migrated } = await columnsOf(opened).finally(() => opened.close());
      expect(declared).toEqual(migrated);
    });
});
