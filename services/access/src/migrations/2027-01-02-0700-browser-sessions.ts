import { sqlMigration } from '@retinue/store';

export const browserSessions = sqlMigration(
  'BrowserSessions',
  '2027-01-02T07:00Z',
  `ALTER TABLE tokens ADD COLUMN is_session boolean NOT NULL DEFAULT false;
     -- Otherwise the person approved it, for a program of theirs.
     ALTER TABLE sign_in_codes ADD COLUMN from_operator boolean NOT NULL DEFAULT true,
       DROP CONSTRAINT sign_in_codes_user_id_key, ADD UNIQUE (user_id, from_operator);`,
);
