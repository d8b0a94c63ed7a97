import { sqlMigration } from '@retinue/store';

export const sealedSecrets = sqlMigration(
  'SealedSecrets',
  '2027-01-04T20:30Z',
  'ALTER TABLE tasks ADD sealed_secrets text',
);
