import { sqlMigration } from '@retinue/store';

export const checkTokens = sqlMigration(
  'CheckTokens',
  '2027-01-02T10:52Z',
  'CREATE TABLE check_tokens (hash bytea PRIMARY KEY, run jsonb NOT NULL, expires_at timestamptz NOT NULL)',
);
