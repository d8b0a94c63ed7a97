import { sqlMigration } from '@retinue/store';

export const identities = sqlMigration(
  'Identities',
  '2027-01-02T10:25Z',
  `CREATE TABLE identities (
       issuer text,
       subject text,
       user_id uuid NOT NULL REFERENCES users,
       PRIMARY KEY (issuer, subject),
       UNIQUE (user_id, issuer)
     );
     -- While the operator's rules decide the role, the one that the member had without them is kept beside it.
     ALTER TABLE members ADD by_rules boolean NOT NULL DEFAULT false, ADD role_before_rules text;`,
);
