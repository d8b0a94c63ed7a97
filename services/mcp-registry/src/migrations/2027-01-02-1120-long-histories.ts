import { sqlMigration } from '@retinue/store';

export const longHistories = sqlMigration(
  'LongHistories',
  '2027-01-02T11:20Z',
  `CREATE INDEX ON library_servers (workspace_id, position);`,
);
