import { sqlMigration } from '@retinue/store';

export const statistics = sqlMigration(
  'Statistics',
  '2027-01-02T07:55Z',
  'CREATE INDEX ON tasks (workspace_id, created_at);',
);
