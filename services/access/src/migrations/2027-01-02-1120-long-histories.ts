import { sqlMigration } from '@retinue/store';

export const longHistories = sqlMigration(
  'LongHistories',
  '2027-01-02T11:20Z',
  `CREATE INDEX ON machines (position);
     CREATE INDEX ON join_tokens (workspace_id);
     CREATE INDEX ON revoked_keys (public_key) WHERE NOT announced;`,
);
