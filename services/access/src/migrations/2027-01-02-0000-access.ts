import { sqlMigration } from '@retinue/store';

export const access = sqlMigration(
  'Access',
  '2027-01-02T00:00Z',
  `CREATE TABLE users (
       id uuid PRIMARY KEY,
       position bigserial,
       email text NOT NULL UNIQUE,
       password_hash text,
       name text NOT NULL,
       created_at timestamptz NOT NULL DEFAULT now()
     );
     CREATE TABLE tokens (
       id uuid PRIMARY KEY,
       user_id uuid NOT NULL REFERENCES users,
       name text NOT NULL,
       hash bytea NOT NULL UNIQUE,
       expires_at timestamptz,
       created_at timestamptz NOT NULL DEFAULT now()
     );
     CREATE INDEX ON tokens (user_id);
     CREATE TABLE sign_in_codes (
       hash bytea PRIMARY KEY,
       user_id uuid NOT NULL UNIQUE REFERENCES users,
       expires_at timestamptz NOT NULL
     );

     CREATE TABLE attempts (
       key text PRIMARY KEY,
       count integer NOT NULL DEFAULT 1,
       since timestamptz NOT NULL DEFAULT now()
     );

     -- A deleted workspace keeps its row, with no members, so that its slug never means another.
     CREATE TABLE workspaces (
       id uuid PRIMARY KEY,
       name text NOT NULL,
       slug text NOT NULL CONSTRAINT workspace_slug UNIQUE,
       issue_prefix text NOT NULL,
       description text NOT NULL DEFAULT '',
       context text NOT NULL DEFAULT '',
       created_at timestamptz NOT NULL DEFAULT now(),
       updated_at timestamptz NOT NULL DEFAULT now()
     );
     CREATE TABLE members (
       workspace_id uuid REFERENCES workspaces,
       user_id uuid REFERENCES users,
       position bigserial,
       role text NOT NULL,
       created_at timestamptz NOT NULL DEFAULT now(),
       PRIMARY KEY (user_id, workspace_id)
     );
     CREATE INDEX ON members (workspace_id, position);
     CREATE TABLE invitations (
       id uuid PRIMARY KEY,
       workspace_id uuid NOT NULL REFERENCES workspaces,
       email text NOT NULL,
       role text NOT NULL,
       hash bytea NOT NULL UNIQUE,
       invited_by uuid NOT NULL REFERENCES users,
       expires_at timestamptz NOT NULL,
       UNIQUE (workspace_id, email)
     );

     CREATE TABLE machines (
       id uuid PRIMARY KEY,
       position bigserial,
       owner_id uuid NOT NULL REFERENCES users,
       -- Its owner, or for a cloud machine its workspace.
       namespace uuid NOT NULL,
       daemon_id text NOT NULL,
       mode text NOT NULL,
       name text NOT NULL,
       public_key text,
       created_at timestamptz NOT NULL DEFAULT now(),
       UNIQUE (namespace, daemon_id)
     );
     CREATE TABLE join_tokens (
       id uuid PRIMARY KEY,
       workspace_id uuid NOT NULL REFERENCES workspaces,
       name text NOT NULL,
       hash bytea NOT NULL UNIQUE,
       created_by uuid NOT NULL REFERENCES users,
       created_at timestamptz NOT NULL DEFAULT now()
     );
     CREATE TABLE enrolments (
       machine_id uuid REFERENCES machines,
       workspace_id uuid REFERENCES workspaces,
       PRIMARY KEY (machine_id, workspace_id)
     );
     CREATE INDEX ON enrolments (workspace_id);
     CREATE TABLE revoked_keys (
       public_key text PRIMARY KEY,
       revoked_at timestamptz NOT NULL DEFAULT now(),
       announced boolean NOT NULL DEFAULT false
     );

     CREATE TABLE grants (
       agent_id uuid PRIMARY KEY,
       position bigserial,
       workspace_id uuid NOT NULL REFERENCES workspaces,
       owner_id uuid NOT NULL REFERENCES users,
       everyone boolean NOT NULL,
       member_ids uuid[] NOT NULL
     );
     CREATE INDEX ON grants (workspace_id, position);`,
);
