import { sqlMigration } from '../sql-migration.js';

export const outboxCommands = sqlMigration(
  'OutboxCommands',
  '2027-01-04T19:00Z',
  `CREATE TABLE outbox_commands (
     id uuid PRIMARY KEY,
     position bigserial,
     ordered_by text NOT NULL,
     subject text NOT NULL,
     input json NOT NULL,
     created_at timestamptz NOT NULL DEFAULT now(),
     tried_at timestamptz NOT NULL DEFAULT now()
   );
   CREATE INDEX ON outbox_commands (ordered_by, position);`,
);
