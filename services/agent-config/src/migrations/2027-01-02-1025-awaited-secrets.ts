import { sqlMigration } from '@retinue/store';

export const awaitedSecrets = sqlMigration(
  'AwaitedSecrets',
  '2027-01-02T10:25Z',
  `-- The names of the variables and MCP servers that an agent's file gives it, and that nobody has set yet.
     CREATE TABLE awaited_secrets (
       agent_id uuid PRIMARY KEY REFERENCES agents ON DELETE CASCADE,
       names jsonb NOT NULL
     );`,
);
