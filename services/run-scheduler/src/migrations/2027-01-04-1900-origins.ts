import { sqlMigration } from '@retinue/store';

export const origins = sqlMigration(
  'Origins',
  '2027-01-04T19:00Z',
  `ALTER TABLE tasks RENAME trigger_comment_id TO trigger_id;
   -- The defaults describe a one-off task, so that those rows need no rewriting.
   ALTER TABLE tasks
     ADD origin_kind text NOT NULL DEFAULT 'direct',
     ADD origin_id uuid,
     ADD audience text NOT NULL DEFAULT 'managers',
     ADD prompt_provider text,
     ADD first_task_id uuid,
     ADD is_erased boolean NOT NULL DEFAULT false;
   UPDATE tasks SET origin_kind = 'chat', origin_id = chat_id, audience = 'originator', first_task_id = nullif(turn_id, id)
   WHERE chat_id IS NOT NULL;
   UPDATE tasks SET origin_kind = 'issue', origin_id = issue_id, audience = 'workspace', first_task_id = nullif(turn_id, id),
     prompt_provider = 'collab'
   WHERE issue_id IS NOT NULL;
   ALTER TABLE tasks
     DROP kind, DROP turn_id, DROP issue_id, DROP chat_id,
     ALTER origin_kind DROP DEFAULT, ALTER audience DROP DEFAULT;
   CREATE INDEX ON tasks (origin_id, position) WHERE origin_id IS NOT NULL;
   CREATE INDEX ON tasks (conversation_id) WHERE origin_id IS NOT NULL;
   CREATE INDEX ON tasks (first_task_id) WHERE first_task_id IS NOT NULL;
   CREATE INDEX ON tasks (workspace_id, audience, position);`,
);
