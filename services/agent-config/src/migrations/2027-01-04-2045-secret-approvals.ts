import { sqlMigration } from '@retinue/store';

export const secretApprovals = sqlMigration(
  'SecretApprovals',
  '2027-01-04T20:45Z',
  'ALTER TABLE agents ADD secrets_approved_for uuid[]',
);
