import { sqlMigration } from '@retinue/store';

export const proofAndParentage = sqlMigration(
  'ProofAndParentage',
  '2027-01-04T20:35Z',
  `ALTER TABLE users DROP CONSTRAINT users_email_key, ADD email_proved boolean NOT NULL DEFAULT false;
   UPDATE users SET email_proved = true
   WHERE id IN (SELECT user_id FROM identities) OR position = (SELECT min(position) FROM users);
   CREATE INDEX ON users (email);
   CREATE UNIQUE INDEX ON users (email) WHERE email_proved;

   ALTER TABLE tokens ADD minted_by uuid REFERENCES tokens ON DELETE CASCADE, ADD from_sign_in boolean NOT NULL DEFAULT false;
   UPDATE tokens SET from_sign_in = true WHERE is_session;
   CREATE INDEX ON tokens (minted_by) WHERE minted_by IS NOT NULL;
   ALTER TABLE sign_in_codes ADD minted_by uuid REFERENCES tokens ON DELETE CASCADE,
     ADD for_same_person boolean NOT NULL DEFAULT false;
   ALTER TABLE invitations ADD minted_by uuid REFERENCES tokens ON DELETE CASCADE;
   ALTER TABLE join_tokens ADD minted_by uuid REFERENCES tokens ON DELETE CASCADE, ADD expires_at timestamptz;

   CREATE INDEX ON machines (public_key);`,
);
