import type { Environment } from '@retinue/observability';
import type { MigrationInterface, QueryRunner } from 'typeorm';

/** It is given the service's environment, in case it has to open sealed values. */
export type Migration = (env: Environment) => new () => MigrationInterface;

export const LIFT_TIME_LIMIT = 'SET LOCAL statement_timeout = 0';

/** A forward-only migration, which may take as long as it needs. `date` orders it, and never changes once released. */
export function migration(
  name: string,
  date: string,
  work: (runner: QueryRunner, env: Environment) => Promise<unknown>,
): Migration {
  return (env) =>
    class {
      readonly name = `${name}${Date.parse(date)}`;

      async up(runner: QueryRunner): Promise<void> {
        await runner.query(LIFT_TIME_LIMIT);
        await work(runner, env);
      }

      down(): Promise<void> {
        return Promise.reject(new Error('Migrations only go forward. Restore a backup instead.'));
      }
    };
}

export const sqlMigration = (name: string, date: string, sql: string): Migration =>
  migration(name, date, (runner) => runner.query(sql));
