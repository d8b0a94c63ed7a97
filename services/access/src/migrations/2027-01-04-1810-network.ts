import { sqlMigration } from '@retinue/store';

export const network = sqlMigration(
  'Network',
  '2027-01-04T18:10Z',
  "ALTER TABLE workspaces ADD network text NOT NULL DEFAULT 'internet'",
);
