import { sqlMigration } from '@retinue/store';

export const migrations = [
  sqlMigration(
    'Scheduler',
    '2027-01-02T00:00Z',
    `CREATE TABLE machines (
       id uuid PRIMARY KEY,
       daemon_id text NOT NULL,
       device_info text NOT NULL,
       max_concurrent_tasks integer NOT NULL,
       online boolean NOT NULL,
       -- The custom profiles that its owner has allowed.
       profile_ids uuid[] NOT NULL,
       boot_id uuid NOT NULL,
       previous_boot_id uuid,
       connection text NOT NULL,
       closed_connection text,
       -- Of the last status. While it stays the same, a heartbeat only moves the two times below.
       fingerprint text,
       status_sent_at bigint NOT NULL,
       last_seen_at timestamptz NOT NULL,
       silent_at timestamptz NOT NULL
     );
     CREATE TABLE runtimes (
       id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
       position bigserial,
       workspace_id uuid NOT NULL,
       machine_id uuid NOT NULL REFERENCES machines,
       provider text NOT NULL,
       profile_id uuid,
       name text NOT NULL,
       custom_name text,
       owner_id uuid NOT NULL,
       runtime_mode text NOT NULL,
       visibility text NOT NULL,
       models jsonb NOT NULL DEFAULT '[]',
       models_read_at timestamptz,
       metadata jsonb NOT NULL,
       -- Null while it is online.
       offline_since timestamptz,
       created_at timestamptz NOT NULL DEFAULT now(),
       updated_at timestamptz NOT NULL DEFAULT now()
     );
     CREATE UNIQUE INDEX ON runtimes (machine_id, workspace_id, coalesce(profile_id, machine_id), provider);
     CREATE INDEX ON runtimes (workspace_id, position);
     CREATE TABLE profiles (
       id uuid PRIMARY KEY,
       position bigserial,
       workspace_id uuid NOT NULL,
       display_name text NOT NULL,
       description text NOT NULL,
       enabled boolean NOT NULL,
       protocol_family text NOT NULL,
       command_name text NOT NULL,
       fixed_args text[] NOT NULL,
       fingerprint text NOT NULL,
       created_by uuid NOT NULL,
       created_at timestamptz NOT NULL DEFAULT now(),
       updated_at timestamptz NOT NULL DEFAULT now(),
       CONSTRAINT profile_name UNIQUE (workspace_id, display_name)
     );

     -- One per agent that has had work: where that work goes, as last read from agent-config.
     CREATE TABLE lanes (
       agent_id uuid PRIMARY KEY,
       workspace_id uuid NOT NULL,
       owner_id uuid NOT NULL,
       runtime_id uuid,
       max_concurrent_tasks integer NOT NULL,
       revision integer NOT NULL,
       -- True whenever the agent has a queued task.
       waiting boolean NOT NULL,
       last_turn_at timestamptz NOT NULL DEFAULT '-infinity'
     );
     CREATE INDEX ON lanes (runtime_id) WHERE waiting;

     CREATE TABLE tasks (
       id uuid PRIMARY KEY,
       position bigserial,
       -- Its age in the queue. An automatic retry keeps that of its first attempt.
       queue_order bigint NOT NULL DEFAULT nextval('tasks_position_seq'),
       workspace_id uuid NOT NULL,
       agent_id uuid NOT NULL,
       conversation_id uuid NOT NULL,
       originator_id uuid NOT NULL,
       kind text NOT NULL,
       prompt text NOT NULL,
       priority smallint NOT NULL,
       status text NOT NULL,
       not_before timestamptz,
       attempt integer NOT NULL DEFAULT 1,
       max_attempts integer NOT NULL,
       parent_task_id uuid,
       retry_task_id uuid,

       runtime_id uuid,
       machine_id uuid,
       boot_id uuid,
       -- From dispatch until its processes are known to be gone, which is later than a cancel.
       holds_slot boolean NOT NULL DEFAULT false,
       -- Set while a dispatch or a cancel is unconfirmed: when to send it again.
       lease_expires_at timestamptz,
       sealed_dispatch text,
       token_hash bytea,
       receipt jsonb,

       records_stored integer NOT NULL DEFAULT 0,
       message_count integer NOT NULL DEFAULT 0,
       session_id text,
       work_dir text,
       result text,
       error text,
       failure_reason text,
       usage jsonb,
       created_at timestamptz NOT NULL DEFAULT now(),
       dispatched_at timestamptz,
       started_at timestamptz,
       completed_at timestamptz
     ) WITH (fillfactor = 80);
     CREATE INDEX ON tasks (workspace_id, position);
     CREATE INDEX ON tasks (agent_id, position);
     CREATE INDEX ON tasks (runtime_id, dispatched_at) WHERE runtime_id IS NOT NULL;
     CREATE INDEX ON tasks (conversation_id, position) WHERE session_id IS NOT NULL;
     CREATE INDEX ON tasks (agent_id, priority DESC, queue_order) WHERE status = 'queued';
     CREATE INDEX ON tasks (conversation_id, queue_order) WHERE status IN ('deferred', 'queued');
     CREATE INDEX ON tasks (not_before) WHERE status = 'deferred';
     CREATE INDEX ON tasks (agent_id) WHERE holds_slot;
     CREATE INDEX ON tasks (machine_id) WHERE holds_slot;
     CREATE UNIQUE INDEX one_task_per_conversation ON tasks (conversation_id) WHERE holds_slot;
     CREATE UNIQUE INDEX ON tasks (token_hash) WHERE holds_slot;

     CREATE TABLE messages (
       task_id uuid,
       seq integer,
       -- JSON, as text: it is only ever read whole.
       body text NOT NULL,
       created_at timestamptz NOT NULL DEFAULT now(),
       PRIMARY KEY (task_id, seq)
     );`,
  ),
  sqlMigration(
    'WarmTokens',
    '2027-01-02T07:20Z',
    `-- In hex. While a task is active: the token of the live process that it may reuse. Afterwards: of the one it left.
     ALTER TABLE tasks ADD warm_token_hash text;
     CREATE INDEX ON tasks (warm_token_hash) WHERE holds_slot AND warm_token_hash IS NOT NULL;`,
  ),
  sqlMigration(
    'Turns',
    '2027-01-02T07:30Z',
    `ALTER TABLE lanes ADD hidden boolean NOT NULL DEFAULT false;
     ALTER TABLE tasks
       ADD turn_id uuid,
       ADD issue_id uuid,
       ADD chat_id uuid,
       ADD trigger_comment_id uuid,
       ADD summary text,
       ADD guide text,
       ADD bookmark integer,
       ADD repository jsonb,
       ADD branch_name text;
     CREATE INDEX ON tasks (turn_id) WHERE turn_id IS NOT NULL;
     CREATE INDEX ON tasks (conversation_id) WHERE turn_id IS NOT NULL;
     CREATE INDEX ON tasks (issue_id, position) WHERE issue_id IS NOT NULL;
     CREATE INDEX ON tasks (chat_id) WHERE chat_id IS NOT NULL;`,
  ),
  sqlMigration('Statistics', '2027-01-02T07:55Z', 'CREATE INDEX ON tasks (workspace_id, created_at);'),
  sqlMigration(
    'Operations',
    '2027-01-02T10:20Z',
    `ALTER TABLE tasks ADD traceparent text, ADD transcript_expired_at timestamptz;
     CREATE INDEX ON tasks (completed_at) WHERE completed_at IS NOT NULL AND transcript_expired_at IS NULL;
     ALTER TABLE machines ADD daemon_version text;`,
  ),
  sqlMigration(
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
  ),
  sqlMigration(
    'CheckTokens',
    '2027-01-02T10:52Z',
    'CREATE TABLE check_tokens (hash bytea PRIMARY KEY, run jsonb NOT NULL, expires_at timestamptz NOT NULL)',
  ),
  sqlMigration(
    'LongHistories',
    '2027-01-02T11:20Z',
    `CREATE INDEX ON tasks (workspace_id, originator_id, position);
     CREATE INDEX ON tasks (workspace_id, position) WHERE issue_id IS NOT NULL;
     CREATE INDEX ON tasks (workspace_id, status, position) WHERE status IN ('failed', 'cancelled');`,
  ),
  sqlMigration('Moves', '2027-01-02T16:30Z', 'ALTER TABLE tasks ADD moves smallint NOT NULL DEFAULT 0'),
  sqlMigration('SpentBeforeMonth', '2027-01-02T17:30Z', 'ALTER TABLE tasks ADD spent_before_month jsonb'),
  sqlMigration(
    'Network',
    '2027-01-04T18:10Z',
    `ALTER TABLE lanes ADD network text NOT NULL DEFAULT 'internet';
     -- The workspaces that require a restricted network, as last read from access.
     CREATE TABLE restricted_workspaces (workspace_id uuid PRIMARY KEY);`,
  ),
];
