import { sqlMigration } from '@retinue/store';

export const updateLeases = sqlMigration(
  'UpdateLeases',
  '2027-01-04T19:00Z',
  'ALTER TABLE agents ADD lease_id uuid, ADD lease_expires_at timestamptz',
);
