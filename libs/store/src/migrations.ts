import type { MigrationInterface, QueryRunner } from 'typeorm';

export type Migration = new () => MigrationInterface;

/** A forward-only migration. `date` orders it, and never changes once released. */
export function sqlMigration(name: string, date: string, sql: string): Migration {
  return class {
    readonly name = `${name}${Date.parse(date)}`;

    async up(runner: QueryRunner): Promise<void> {
      await runner.query(sql);
    }

    down(): Promise<void> {
      return Promise.reject(new Error('Migrations only go forward. Restore a backup instead.'));
    }
  };
}

/** The tables that every service's schema has. */
export const commonMigrations = [
  sqlMigration(
    'Outbox',
    '2027-01-01T00:00Z',
    `CREATE TABLE outbox (
       id uuid PRIMARY KEY,
       position bigserial,
       event json NOT NULL,
       created_at timestamptz NOT NULL DEFAULT now()
     );
     CREATE TABLE idempotency_keys (
       key_hash bytea PRIMARY KEY,
       input_hash bytea NOT NULL,
       resource_id uuid NOT NULL,
       created_at timestamptz NOT NULL DEFAULT now()
     );
     CREATE INDEX ON idempotency_keys (created_at);`,
  ),
];
