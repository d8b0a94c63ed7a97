import { sqlMigration } from '@retinue/store';

/** New deliveries are numbered on from those that audit handed over. */
export const continuePositions = sqlMigration(
  'ContinuePositions',
  '2027-01-04T19:12Z',
  `SELECT setval('deliveries_position_seq', max(position)) FROM deliveries`,
);
