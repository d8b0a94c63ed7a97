import { sqlMigration } from '@retinue/store';

export const turns = sqlMigration(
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
);
