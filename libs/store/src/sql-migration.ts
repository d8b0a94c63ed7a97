import type { MigrationInterface, QueryRunner } from 'typeorm';

export type Migration = new () => MigrationInterface;

export const LIFT_TIME_LIMIT = 'SET LOCAL statement_timeout = 0';

/** A forward-only migration, which may take as long as it needs. `date` orders it, and never changes once released. */
export function sqlMigration(name: string, date: string, sql: string): Migration {
  return class {
    readonly name = `${name}${Date.parse(date)}`;

    async up(runner: QueryRunner): Promise<void> {
      await runner.query(LIFT_TIME_LIMIT);
      await runner.query(sql);
    }

    down(): Promise<void> {
      return Promise.reject(new Error('Migrations only go forward. Restore a backup instead.'));
    }
  };
}
