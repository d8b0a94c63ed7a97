import { sqlMigration } from '@retinue/store';

export const moves = sqlMigration(
  'Moves',
  '2027-01-02T16:30Z',
  'ALTER TABLE tasks ADD moves smallint NOT NULL DEFAULT 0',
);
