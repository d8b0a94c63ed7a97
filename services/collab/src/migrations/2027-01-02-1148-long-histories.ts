import { sqlMigration } from '@retinue/store';

export const longHistories = sqlMigration(
  'LongHistories',
  '2027-01-02T11:48Z',
  `CREATE INDEX ON issues (workspace_id, status, number);
     CREATE INDEX ON issues (workspace_id, number) WHERE status <> ALL('{done,cancelled}');
     CREATE INDEX ON squad_activity (squad_id);
     CREATE INDEX ON removals (id) WHERE NOT tasks_ended;`,
);
