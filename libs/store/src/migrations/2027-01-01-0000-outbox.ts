import { sqlMigration } from '../sql-migration.js';

export const outbox = sqlMigration(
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
);
