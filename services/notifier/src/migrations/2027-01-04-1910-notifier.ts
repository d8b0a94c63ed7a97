import { sqlMigration } from '@retinue/store';

export const notifier = sqlMigration(
  'Notifier',
  '2027-01-04T19:10Z',
  `CREATE TABLE webhooks (
     id uuid PRIMARY KEY,
     workspace_id uuid NOT NULL,
     name text NOT NULL,
     events text[] NOT NULL,
     sealed_endpoint text NOT NULL,
     previous_secret_expires_at timestamptz,
     disabled_reason text,
     failing_since timestamptz,
     paused_until timestamptz,
     created_at timestamptz NOT NULL DEFAULT now(),
     updated_at timestamptz NOT NULL DEFAULT now()
   );
   CREATE INDEX ON webhooks (workspace_id);

   CREATE TABLE deliveries (
     id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
     position bigserial,
     webhook_id uuid NOT NULL REFERENCES webhooks ON DELETE CASCADE,
     event_id uuid NOT NULL,
     event_type text NOT NULL,
     payload json NOT NULL,
     status text NOT NULL DEFAULT 'pending',
     is_manual boolean NOT NULL DEFAULT false,
     tries integer NOT NULL DEFAULT 0,
     attempts jsonb NOT NULL DEFAULT '[]',
     next_attempt_at timestamptz DEFAULT now(),
     created_at timestamptz NOT NULL DEFAULT now(),
     ended_at timestamptz,
     UNIQUE (event_id, webhook_id)
   );
   CREATE INDEX ON deliveries (webhook_id, position);
   CREATE INDEX ON deliveries (webhook_id, status, position);
   CREATE INDEX ON deliveries (webhook_id, next_attempt_at) WHERE next_attempt_at IS NOT NULL;
   CREATE INDEX ON deliveries (ended_at) WHERE ended_at IS NOT NULL;

   CREATE TABLE feeds (
     workspace_id uuid PRIMARY KEY,
     head bigint NOT NULL,
     floor bigint NOT NULL,
     is_closed boolean NOT NULL DEFAULT false
   ) WITH (fillfactor = 50);

   CREATE TABLE changes (
     workspace_id uuid NOT NULL,
     position bigint NOT NULL,
     type text NOT NULL,
     id uuid,
     issue_id uuid,
     chat_id uuid,
     agent_id uuid,
     readers uuid[],
     admins_too boolean,
     created_at timestamptz NOT NULL DEFAULT now(),
     PRIMARY KEY (workspace_id, position)
   );
   CREATE UNIQUE INDEX ON changes (workspace_id, type, coalesce(id, workspace_id));
   CREATE INDEX ON changes (created_at);`,
);
