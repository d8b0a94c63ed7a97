import { sqlMigration } from '@retinue/store';

export const longHistories = sqlMigration(
  'LongHistories',
  '2027-01-02T11:20Z',
  `-- A GIN index needs a bitmap scan, which the store turns off.
     DROP INDEX agents_fallback_runtimes_idx;
     CREATE INDEX ON agents (id) WHERE fallback_runtimes <> '[]';
     CREATE INDEX ON skills (hash);
     CREATE INDEX ON avatars (workspace_id);`,
);
