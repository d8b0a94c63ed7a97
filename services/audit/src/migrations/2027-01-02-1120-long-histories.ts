import { sqlMigration } from '@retinue/store';

export const longHistories = sqlMigration(
  'LongHistories',
  '2027-01-02T11:20Z',
  `CREATE INDEX ON records (workspace_id, action, seq);
     CREATE INDEX ON records (workspace_id, actor_id, seq) WHERE actor_id IS NOT NULL;
     CREATE INDEX ON records (workspace_id, (seq / 4096), created_at);`,
);
