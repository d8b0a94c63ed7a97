import { keepEarlierText, sqlMigration } from '@retinue/store';

export const earlierText = sqlMigration(
  'EarlierText',
  '2027-01-04T20:30Z',
  `${keepEarlierText('issues', 'issue_revisions')}
   ${keepEarlierText('comments', 'comment_revisions')}
   ${keepEarlierText('squads', 'squad_revisions')}
   ${keepEarlierText('drafts', 'draft_revisions')}
   ALTER TABLE drafts ADD shown jsonb;
   ALTER TABLE chat_messages ADD unapplied jsonb;`,
);
