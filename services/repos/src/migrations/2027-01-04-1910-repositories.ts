import { sqlMigration } from '@retinue/store';

export const repositories = sqlMigration(
  'Repositories',
  '2027-01-04T19:10Z',
  `CREATE TABLE repositories (
     id uuid PRIMARY KEY,
     workspace_id uuid NOT NULL,
     url text NOT NULL,
     url_key uuid NOT NULL,
     description text NOT NULL,
     created_at timestamptz NOT NULL DEFAULT now(),
     updated_at timestamptz NOT NULL DEFAULT now(),
     UNIQUE (workspace_id, url_key)
   )`,
);
