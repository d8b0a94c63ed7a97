import { sqlMigration } from '@retinue/store';

export const migrations = [
  sqlMigration(
    'AgentServers',
    '2027-01-02T00:00Z',
    `CREATE TABLE agent_servers (
       agent_id uuid PRIMARY KEY,
       workspace_id uuid NOT NULL,
       sealed_servers text NOT NULL
     );`,
  ),
];
