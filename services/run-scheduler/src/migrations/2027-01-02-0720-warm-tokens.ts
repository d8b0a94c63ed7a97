import { sqlMigration } from '@retinue/store';

export const warmTokens = sqlMigration(
  'WarmTokens',
  '2027-01-02T07:20Z',
  `-- In hex. While a task is active: the token of the live process that it may reuse. Afterwards: of the one it left.
     ALTER TABLE tasks ADD warm_token_hash text;
     CREATE INDEX ON tasks (warm_token_hash) WHERE holds_slot AND warm_token_hash IS NOT NULL;`,
);
