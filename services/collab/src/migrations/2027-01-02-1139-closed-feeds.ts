import { sqlMigration } from '@retinue/store';

export const closedFeeds = sqlMigration(
  'ClosedFeeds',
  '2027-01-02T11:39Z',
  'ALTER TABLE feeds ADD is_closed boolean NOT NULL DEFAULT false',
);
