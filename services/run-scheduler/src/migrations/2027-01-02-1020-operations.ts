import { sqlMigration } from '@retinue/store';

export const operations = sqlMigration(
  'Operations',
  '2027-01-02T10:20Z',
  `ALTER TABLE tasks ADD traceparent text, ADD transcript_expired_at timestamptz;
     CREATE INDEX ON tasks (completed_at) WHERE completed_at IS NOT NULL AND transcript_expired_at IS NULL;
     ALTER TABLE machines ADD daemon_version text;`,
);
