import { keepEarlierText, sqlMigration } from '@retinue/store';

export const earlierText = sqlMigration(
  'EarlierText',
  '2027-01-04T20:30Z',
  keepEarlierText('workspaces', 'workspace_revisions'),
);
