import { sqlMigration } from '@retinue/store';

export const deletedRuntimes = sqlMigration(
  'DeletedRuntimes',
  '2027-01-04T20:40Z',
  `CREATE TABLE deleted_runtimes (
     id uuid PRIMARY KEY,
     position bigserial,
     workspace_id uuid NOT NULL,
     machine_id uuid NOT NULL REFERENCES machines,
     provider text NOT NULL,
     profile_id uuid,
     name text NOT NULL,
     custom_name text,
     owner_id uuid NOT NULL,
     runtime_mode text NOT NULL,
     metadata jsonb NOT NULL,
     deleted_at timestamptz NOT NULL DEFAULT now()
   );
   CREATE INDEX ON deleted_runtimes (machine_id);
   CREATE INDEX ON deleted_runtimes (workspace_id, position);`,
);
