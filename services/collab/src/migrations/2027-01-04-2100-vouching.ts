import { sqlMigration } from '@retinue/store';

const supersededTable = (table: string, subjects: string): string =>
  `CREATE TABLE ${table} (
     subject_id uuid REFERENCES ${subjects} ON DELETE CASCADE,
     field text,
     person_id uuid,
     value jsonb,
     superseded_at timestamptz NOT NULL,
     PRIMARY KEY (subject_id, field, person_id)
   );`;

/**
 * Earlier releases did not record who wrote or accepted what. An issue counts as accepted by its creator and by those who
 * started runs on it, except for a description that was rewritten, whose author is unknown. A comment counts as accepted by
 * those who started a run after it, since that run was given it.
 */
export const vouching = sqlMigration(
  'Vouching',
  '2027-01-04T21:00Z',
  `ALTER TABLE issues ADD vouched_by jsonb NOT NULL DEFAULT '{}';
   ALTER TABLE squads ADD vouched_by jsonb NOT NULL DEFAULT '{}';
   ALTER TABLE comments ADD vouched_by jsonb NOT NULL DEFAULT '{}', ADD accepted_clock integer,
     ADD mentioned_names text[] NOT NULL DEFAULT '{}';
   ALTER TABLE squad_activity ADD originator_id uuid;
   CREATE INDEX ON comments (issue_id, accepted_clock) WHERE accepted_clock IS NOT NULL;
   ${supersededTable('superseded_issue_fields', 'issues')}
   ${supersededTable('superseded_squad_fields', 'squads')}

   UPDATE issues i SET vouched_by = (
     SELECT jsonb_build_object('title', people, 'parent_issue_id', people, 'repository', people,
       'description', CASE WHEN description_clock = 0 THEN people ELSE '{}' END)
     FROM (SELECT array(SELECT creator_id WHERE creator_type = 'member'
                        UNION SELECT originator_id FROM turns WHERE issue_id = i.id) AS people) found
   );
   UPDATE comments c SET vouched_by = (
     SELECT coalesce(jsonb_object_agg(person_id, c.position), '{}') FROM (
       SELECT author_id WHERE author_type = 'member'
       UNION SELECT originator_id FROM turns t WHERE t.issue_id = c.issue_id AND (t.id = c.task_id OR t.created_at >= c.created_at)
     ) people (person_id)
   );
   UPDATE squads s SET vouched_by = (
     SELECT jsonb_object_agg(field, ARRAY[creator_id]) FROM (
       VALUES ('description'), ('instructions') UNION SELECT 'role ' || member_id FROM squad_members WHERE squad_id = s.id
     ) fields (field)
   );
   UPDATE squad_activity a SET originator_id = t.originator_id FROM turns t WHERE t.id = a.task_id;`,
);
