import { sqlMigration } from '@retinue/store';

export const migrations = [
  sqlMigration(
    'Agents',
    '2027-01-02T00:00Z',
    `CREATE TABLE agents (
       id uuid PRIMARY KEY,
       workspace_id uuid NOT NULL,
       name text NOT NULL,
       name_key text NOT NULL,
       description text NOT NULL,
       instructions text NOT NULL,
       runtime_id uuid NOT NULL,
       model text NOT NULL,
       thinking_level text NOT NULL,
       custom_args text[] NOT NULL,
       max_concurrent_tasks integer NOT NULL,
       sealed_env text,
       custom_env_key_count integer NOT NULL,
       revision integer NOT NULL,
       created_at timestamptz NOT NULL DEFAULT now(),
       updated_at timestamptz NOT NULL DEFAULT now(),
       CONSTRAINT agent_name UNIQUE (workspace_id, name_key)
     );
     CREATE TABLE revisions (
       agent_id uuid REFERENCES agents,
       revision integer,
       settings jsonb NOT NULL,
       changed text[] NOT NULL,
       author_id uuid,
       created_at timestamptz NOT NULL DEFAULT now(),
       PRIMARY KEY (agent_id, revision)
     );
     CREATE TABLE creations (
       agent_id uuid PRIMARY KEY,
       abandoned boolean NOT NULL DEFAULT false,
       started_at timestamptz NOT NULL DEFAULT now()
     );`,
  ),
];
