import { sqlMigration } from '../sql-migration.js';

/** An earlier key has neither column, so a repeat takes it for a call that was interrupted, and finds what that made. */
export const storedReplies = sqlMigration(
  'StoredReplies',
  '2027-01-04T20:40Z',
  'ALTER TABLE idempotency_keys ADD leased_until timestamptz, ADD sealed_reply text',
);
