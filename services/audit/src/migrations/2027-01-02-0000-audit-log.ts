import { sqlMigration } from '@retinue/store';

export const auditLog = sqlMigration(
  'AuditLog',
  '2027-01-02T00:00Z',
  `CREATE TABLE records (
       workspace_id uuid,
       seq bigint,
       id uuid NOT NULL UNIQUE,
       action text NOT NULL,
       actor_type text NOT NULL,
       actor_id uuid,
       run_id uuid,
       originator_id uuid,
       agent_id uuid,
       -- json keeps the text that was hashed; jsonb would reorder it.
       details json NOT NULL,
       created_at timestamptz NOT NULL,
       hash text NOT NULL,
       PRIMARY KEY (workspace_id, seq)
     );
     CREATE INDEX ON records (agent_id, seq) WHERE agent_id IS NOT NULL;
     CREATE TABLE heads (
       workspace_id uuid PRIMARY KEY,
       seq bigint NOT NULL DEFAULT 0,
       hash text NOT NULL DEFAULT '',
       seal text NOT NULL DEFAULT ''
     );`,
);
