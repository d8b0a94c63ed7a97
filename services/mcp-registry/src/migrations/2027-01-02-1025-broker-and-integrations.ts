import { sqlMigration } from '@retinue/store';

export const brokerAndIntegrations = sqlMigration(
  'BrokerAndIntegrations',
  '2027-01-02T10:25Z',
  `-- With no machine_reason a server is brokered. The defaults describe earlier rows, until the service has judged them.
     ALTER TABLE library_servers
       ADD machine_reason text DEFAULT 'predates_broker',
       ADD holds_credentials boolean NOT NULL DEFAULT true,
       ADD open_to_all boolean NOT NULL DEFAULT false,
       ADD is_judged boolean NOT NULL DEFAULT false;
     ALTER TABLE assignments
       ADD approved_for uuid[] NOT NULL DEFAULT '{}',
       ADD predates_approval boolean NOT NULL DEFAULT true;
     ALTER TABLE assignments ALTER predates_approval SET DEFAULT false;
     CREATE TABLE integrations (
       id uuid PRIMARY KEY,
       workspace_id uuid NOT NULL,
       agent_id uuid NOT NULL,
       name text NOT NULL,
       service text,
       host text NOT NULL,
       transport text NOT NULL,
       method text NOT NULL DEFAULT 'oauth',
       status text NOT NULL DEFAULT 'pending',
       enabled boolean NOT NULL DEFAULT true,
       connected_by uuid NOT NULL,
       sealed_connection text NOT NULL,
       version integer NOT NULL DEFAULT 0,
       renewing_until timestamptz,
       state_hash bytea UNIQUE,
       sealed_sign_in text,
       sign_in_expires_at timestamptz,
       created_at timestamptz NOT NULL DEFAULT now(),
       updated_at timestamptz NOT NULL DEFAULT now(),
       UNIQUE (agent_id, name)
     );`,
);
