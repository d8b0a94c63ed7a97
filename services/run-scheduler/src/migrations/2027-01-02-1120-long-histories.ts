import { sqlMigration } from '@retinue/store';

export const longHistories = sqlMigration(
  'LongHistories',
  '2027-01-02T11:20Z',
  `CREATE INDEX ON tasks (workspace_id, originator_id, position);
     CREATE INDEX ON tasks (workspace_id, position) WHERE issue_id IS NOT NULL;
     CREATE INDEX ON tasks (workspace_id, status, position) WHERE status IN ('failed', 'cancelled');`,
);
