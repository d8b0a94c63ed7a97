import { sqlMigration } from '@retinue/store';

export const agents = sqlMigration(
  'Agents',
  '2027-01-02T00:00Z',
  `CREATE TABLE agents (
       id uuid PRIMARY KEY,
       workspace_id uuid NOT NULL,
       name text NOT NULL,
       name_key text NOT NULL,
       description text NOT NULL,
       instructions text NOT NULL,
       conversation_starters jsonb NOT NULL,
       avatar_url text NOT NULL,
       runtime_id uuid,
       runtime_config jsonb NOT NULL,
       model text NOT NULL,
       thinking_level text NOT NULL,
       service_tier text NOT NULL,
       custom_args text[] NOT NULL,
       max_concurrent_tasks integer NOT NULL,
       -- [{id, enabled}]. Always read joined to skills, so that deleting a skill takes it from every agent at once.
       skills jsonb NOT NULL,
       disabled_runtime_skills text[] NOT NULL,
       sealed_env text,
       custom_env_key_count integer NOT NULL,
       revision integer NOT NULL,
       archived_at timestamptz,
       archived_by uuid,
       created_at timestamptz NOT NULL DEFAULT now(),
       updated_at timestamptz NOT NULL DEFAULT now(),
       CONSTRAINT agent_name UNIQUE (workspace_id, name_key)
     );
     CREATE INDEX ON agents (runtime_id);
     CREATE TABLE revisions (
       agent_id uuid REFERENCES agents ON DELETE CASCADE,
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
     );
     CREATE TABLE avatars (
       id uuid PRIMARY KEY,
       workspace_id uuid NOT NULL,
       media_type text NOT NULL,
       content bytea NOT NULL
     );

     -- Skills' files and manifests, by SHA-256.
     CREATE TABLE blobs (
       hash text PRIMARY KEY,
       content bytea NOT NULL,
       unused_since timestamptz
     );
     CREATE TABLE skills (
       id uuid PRIMARY KEY,
       position bigserial,
       workspace_id uuid NOT NULL,
       name text NOT NULL,
       name_key text NOT NULL,
       description text NOT NULL,
       config jsonb NOT NULL,
       source_url text,
       content_hash text NOT NULL,
       hash text NOT NULL,
       created_by uuid NOT NULL,
       created_at timestamptz NOT NULL DEFAULT now(),
       updated_at timestamptz NOT NULL DEFAULT now(),
       CONSTRAINT skill_name UNIQUE (workspace_id, name_key)
     );
     CREATE INDEX ON skills (workspace_id, position);
     CREATE TABLE skill_files (
       id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
       skill_id uuid NOT NULL REFERENCES skills ON DELETE CASCADE,
       path text NOT NULL,
       hash text NOT NULL,
       size integer NOT NULL,
       is_text boolean NOT NULL,
       executable boolean NOT NULL,
       created_at timestamptz NOT NULL DEFAULT now(),
       updated_at timestamptz NOT NULL DEFAULT now(),
       UNIQUE (skill_id, path)
     );`,
);
