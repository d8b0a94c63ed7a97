import { sqlMigration } from '@retinue/store';

export const scheduler = sqlMigration(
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
);
