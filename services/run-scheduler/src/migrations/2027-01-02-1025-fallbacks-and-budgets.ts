import { sqlMigration } from '@retinue/store';

export const fallbacksAndBudgets = sqlMigration(
  'FallbacksAndBudgets',
  '2027-01-02T10:25Z',
  `-- Each is null for an agent that has none. With fallbacks, runtime_id is whichever of runtime_ids now gets its work.
     ALTER TABLE lanes ADD runtime_ids uuid[], ADD budget jsonb;
     CREATE INDEX ON lanes (agent_id) WHERE waiting AND runtime_ids IS NOT NULL;
     ALTER TABLE tasks ADD has_fallbacks boolean NOT NULL DEFAULT false, ADD grace_ms integer, ADD spent jsonb;
     CREATE INDEX ON tasks (dispatched_at) WHERE has_fallbacks AND status = 'dispatched';
     CREATE TABLE setbacks (
       agent_id uuid,
       runtime_id uuid REFERENCES runtimes ON DELETE CASCADE,
       obstacle text NOT NULL,
       since timestamptz NOT NULL,
       until timestamptz NOT NULL,
       PRIMARY KEY (agent_id, runtime_id)
     );
     CREATE TABLE workspace_budgets (workspace_id uuid PRIMARY KEY, budget jsonb NOT NULL, prices jsonb NOT NULL);
     CREATE TABLE spending (
       -- An agent or a workspace.
       spender_id uuid,
       month date,
       workspace_id uuid NOT NULL,
       tokens numeric NOT NULL,
       usd numeric NOT NULL,
       PRIMARY KEY (spender_id, month)
     ) WITH (fillfactor = 50);
     -- The month so far. No cost was stored, so it counts at the assumed price.
     INSERT INTO spending
     SELECT spender_id, date_trunc('month', now() AT TIME ZONE 'UTC'), workspace_id,
       sum(input_tokens + output_tokens + cache_read_tokens + cache_write_tokens),
       sum(input_tokens * 5 + output_tokens * 25 + cache_read_tokens * 0.5 + cache_write_tokens * 6.25) / 1e6
     FROM tasks, unnest(ARRAY[workspace_id, agent_id]) AS spender_id, jsonb_to_recordset(usage)
       AS used (input_tokens numeric, output_tokens numeric, cache_read_tokens numeric, cache_write_tokens numeric)
     WHERE completed_at >= date_trunc('month', now(), 'UTC') GROUP BY spender_id, workspace_id;`,
);
