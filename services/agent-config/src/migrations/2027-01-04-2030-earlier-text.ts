import { keepEarlierText, sqlMigration } from '@retinue/store';

export const earlierText = sqlMigration(
  'EarlierText',
  '2027-01-04T20:30Z',
  `${keepEarlierText('skills', 'skill_revisions')}
   CREATE INDEX ON skill_revisions USING hash ((replaced->>'hash'));`,
);
