import { sqlMigration } from '@retinue/store';

export const mcpServers = sqlMigration(
  'McpServers',
  '2027-01-02T00:00Z',
  `-- A row with no servers differs from no row: it still has the daemon manage the tool's servers.
     CREATE TABLE agent_servers (
       agent_id uuid PRIMARY KEY,
       workspace_id uuid NOT NULL,
       sealed_servers text NOT NULL
     );
     CREATE TABLE library_servers (
       id uuid PRIMARY KEY,
       position bigserial,
       workspace_id uuid NOT NULL,
       name text NOT NULL,
       transport text NOT NULL,
       sealed_config text NOT NULL,
       created_at timestamptz NOT NULL DEFAULT now(),
       updated_at timestamptz NOT NULL DEFAULT now(),
       CONSTRAINT server_name UNIQUE (workspace_id, name)
     );
     CREATE TABLE assignments (
       agent_id uuid,
       server_id uuid REFERENCES library_servers ON DELETE CASCADE,
       enabled boolean NOT NULL DEFAULT true,
       PRIMARY KEY (agent_id, server_id)
     );
     CREATE INDEX ON assignments (server_id);`,
);
