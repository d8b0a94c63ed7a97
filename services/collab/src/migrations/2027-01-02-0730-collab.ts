import { sqlMigration } from '@retinue/store';

export const collab = sqlMigration(
  'Collab',
  '2027-01-02T07:30Z',
  `CREATE TABLE repositories (
       id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
       workspace_id uuid NOT NULL,
       url text NOT NULL,
       -- A digest that is the same for spellings of one address.
       url_key uuid NOT NULL,
       description text NOT NULL,
       created_at timestamptz NOT NULL DEFAULT now(),
       updated_at timestamptz NOT NULL DEFAULT now(),
       UNIQUE (workspace_id, url_key)
     );

     CREATE TABLE squads (
       id uuid PRIMARY KEY,
       position bigserial,
       workspace_id uuid NOT NULL,
       name text NOT NULL,
       description text NOT NULL,
       instructions text NOT NULL,
       avatar_url text NOT NULL,
       leader_id uuid NOT NULL,
       creator_id uuid NOT NULL,
       archived_at timestamptz,
       created_at timestamptz NOT NULL DEFAULT now(),
       updated_at timestamptz NOT NULL DEFAULT now()
     );
     CREATE INDEX ON squads (workspace_id, position);
     CREATE TABLE squad_members (
       squad_id uuid REFERENCES squads ON DELETE CASCADE,
       member_id uuid,
       position bigserial,
       member_type text NOT NULL,
       role text NOT NULL DEFAULT '',
       PRIMARY KEY (squad_id, member_id)
     );

     CREATE TABLE issue_numbers (workspace_id uuid PRIMARY KEY, last integer NOT NULL);
     CREATE TABLE issues (
       id uuid PRIMARY KEY,
       workspace_id uuid NOT NULL,
       number integer NOT NULL,
       title text NOT NULL,
       description text NOT NULL,
       status text NOT NULL,
       priority text NOT NULL,
       assignee_type text,
       assignee_id uuid,
       creator_type text NOT NULL,
       creator_id uuid NOT NULL,
       parent_issue_id uuid CONSTRAINT issue_parent REFERENCES issues ON DELETE SET NULL,
       repository_id uuid CONSTRAINT issue_repository REFERENCES repositories ON DELETE SET NULL,
       repository_ref text,
       -- Ticks under the row's lock with each comment and edit, so it orders them as they were committed.
       clock integer NOT NULL DEFAULT 0,
       description_clock integer NOT NULL DEFAULT 0,
       -- For each agent that was made to start again: what sets its present conversation apart from the earlier ones.
       restarts jsonb NOT NULL DEFAULT '{}',
       closed_at timestamptz,
       created_at timestamptz NOT NULL DEFAULT now(),
       updated_at timestamptz NOT NULL DEFAULT now(),
       UNIQUE (workspace_id, number)
     ) WITH (fillfactor = 80);
     CREATE INDEX ON issues (assignee_id, number) WHERE assignee_id IS NOT NULL;
     CREATE INDEX ON issues (parent_issue_id) WHERE parent_issue_id IS NOT NULL;
     CREATE INDEX ON issues (repository_id) WHERE repository_id IS NOT NULL;

     -- A deleted comment keeps its row, without its text, so that one written back twice does not return.
     CREATE TABLE comments (
       id uuid PRIMARY KEY,
       workspace_id uuid NOT NULL,
       issue_id uuid NOT NULL REFERENCES issues ON DELETE CASCADE,
       -- The issue's clock when it was written.
       position integer NOT NULL,
       parent_id uuid,
       thread_id uuid NOT NULL,
       author_type text NOT NULL,
       author_id uuid,
       content text NOT NULL,
       task_id uuid,
       deleted boolean NOT NULL DEFAULT false,
       -- To the millisecond, as the API shows it, so that "since" leaves out the comment whose time it is given.
       created_at timestamptz(3) NOT NULL DEFAULT clock_timestamp(),
       updated_at timestamptz(3) NOT NULL,
       UNIQUE (issue_id, position)
     );
     CREATE INDEX ON comments (thread_id, position);
     CREATE INDEX ON comments (task_id) WHERE task_id IS NOT NULL;

     CREATE TABLE squad_activity (
       task_id uuid PRIMARY KEY,
       position bigserial,
       issue_id uuid NOT NULL REFERENCES issues ON DELETE CASCADE,
       squad_id uuid NOT NULL REFERENCES squads ON DELETE CASCADE,
       outcome text NOT NULL,
       reason text NOT NULL,
       created_at timestamptz NOT NULL DEFAULT now()
     );
     CREATE INDEX ON squad_activity (issue_id, position);

     CREATE SEQUENCE chat_activity;
     CREATE TABLE chats (
       id uuid PRIMARY KEY,
       workspace_id uuid NOT NULL,
       user_id uuid NOT NULL,
       -- Null for the chat of a draft.
       agent_id uuid,
       title text NOT NULL,
       pinned boolean NOT NULL DEFAULT false,
       archived boolean NOT NULL DEFAULT false,
       activity bigint NOT NULL DEFAULT nextval('chat_activity'),
       created_at timestamptz NOT NULL DEFAULT now(),
       updated_at timestamptz NOT NULL DEFAULT now()
     );
     CREATE INDEX ON chats (user_id, workspace_id);
     CREATE TABLE chat_messages (
       id uuid PRIMARY KEY,
       position bigserial,
       chat_id uuid NOT NULL REFERENCES chats ON DELETE CASCADE,
       turn_id uuid NOT NULL,
       task_id uuid NOT NULL,
       role text NOT NULL,
       content text NOT NULL,
       status text NOT NULL,
       error text,
       created_at timestamptz NOT NULL DEFAULT now(),
       updated_at timestamptz NOT NULL DEFAULT now(),
       UNIQUE (turn_id, role)
     );
     CREATE INDEX ON chat_messages (chat_id, position);
     CREATE INDEX ON chat_messages (chat_id) WHERE status = 'pending';
     CREATE TABLE drafts (
       id uuid PRIMARY KEY REFERENCES chats ON DELETE CASCADE,
       runtime_id uuid NOT NULL,
       provider text NOT NULL,
       -- Grows with each move to another runtime.
       placement integer NOT NULL DEFAULT 1,
       draft jsonb NOT NULL,
       -- Since the last message: the fields that the person has edited, and what the Builder was given to choose from.
       edited text[] NOT NULL DEFAULT '{}',
       choices jsonb
     );

     CREATE TABLE turns (
       id uuid PRIMARY KEY,
       position bigserial,
       issue_id uuid REFERENCES issues ON DELETE CASCADE,
       chat_id uuid REFERENCES chats ON DELETE CASCADE,
       conversation_id uuid NOT NULL,
       agent_id uuid NOT NULL,
       originator_id uuid NOT NULL,
       issue_key text,
       -- The squad that the agent leads in this turn.
       squad_id uuid,
       -- The action of a person that it stems from, and how many times since one agent has started another.
       chain_id uuid NOT NULL,
       links integer NOT NULL,
       -- Until its brief is read, more can be merged into it.
       open boolean NOT NULL,
       -- The length of the comments that it answers, and the last of them.
       size integer NOT NULL,
       reply_to uuid,
       -- Kept until the scheduler has confirmed it.
       request json,
       created_at timestamptz NOT NULL DEFAULT now()
     ) WITH (fillfactor = 80);
     CREATE INDEX ON turns (issue_id) WHERE issue_id IS NOT NULL;
     CREATE INDEX ON turns (chat_id) WHERE chat_id IS NOT NULL;
     CREATE INDEX ON turns (issue_id) WHERE open;
     CREATE INDEX ON turns (chain_id);
     CREATE INDEX ON turns (conversation_id, position) WHERE squad_id IS NOT NULL;
     CREATE INDEX ON turns (conversation_id) WHERE request IS NOT NULL;
     CREATE TABLE triggers (
       -- A comment, or an assignment.
       source_id uuid,
       agent_id uuid,
       turn_id uuid NOT NULL REFERENCES turns ON DELETE CASCADE,
       is_comment boolean NOT NULL,
       CONSTRAINT one_run_per_trigger PRIMARY KEY (source_id, agent_id)
     );
     CREATE INDEX ON triggers (turn_id);

     -- Deleted issues and chats, kept for as long as their directories are.
     CREATE TABLE removals (
       id uuid PRIMARY KEY,
       kind text NOT NULL,
       tasks_ended boolean NOT NULL DEFAULT false,
       created_at timestamptz NOT NULL DEFAULT now()
     );

     CREATE TABLE feeds (
       workspace_id uuid PRIMARY KEY,
       head bigint NOT NULL,
       -- A reader with an earlier cursor has missed something.
       floor bigint NOT NULL DEFAULT 0
     ) WITH (fillfactor = 50);
     -- Only the latest change to each thing.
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
     CREATE UNIQUE INDEX ON changes (workspace_id, type, coalesce(id, workspace_id));`,
);
