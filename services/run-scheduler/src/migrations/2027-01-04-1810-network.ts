import { sqlMigration } from '@retinue/store';

export const network = sqlMigration(
  'Network',
  '2027-01-04T18:10Z',
  `ALTER TABLE lanes ADD network text NOT NULL DEFAULT 'internet';
     -- The workspaces that require a restricted network, as last read from access.
     CREATE TABLE restricted_workspaces (workspace_id uuid PRIMARY KEY);`,
);
