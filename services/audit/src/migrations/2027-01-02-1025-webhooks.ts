import { sqlMigration } from '@retinue/store';

export const webhooks = sqlMigration(
  'Webhooks',
  '2027-01-02T10:25Z',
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
       -- json keeps the text, so that every attempt sends the same bytes.
       payload json NOT NULL,
       status text NOT NULL DEFAULT 'pending',
       -- A test or a redelivery: one attempt, made even if the webhook is disabled.
       is_manual boolean NOT NULL DEFAULT false,
       tries integer NOT NULL DEFAULT 0,
       attempts jsonb NOT NULL DEFAULT '[]',
       next_attempt_at timestamptz DEFAULT now(),
       created_at timestamptz NOT NULL DEFAULT now(),
       ended_at timestamptz
     );
     CREATE INDEX ON deliveries (webhook_id, position);
     CREATE INDEX ON deliveries (webhook_id, status, position);
     CREATE INDEX ON deliveries (webhook_id, next_attempt_at) WHERE next_attempt_at IS NOT NULL;
     CREATE INDEX ON deliveries (ended_at) WHERE ended_at IS NOT NULL;`,
);
