import { sqlMigration } from '@retinue/store';

export const chainLimits = sqlMigration(
  'ChainLimits',
  '2027-01-02T07:30Z',
  `ALTER TABLE workspaces
       ADD max_chain_links integer NOT NULL DEFAULT 10,
       ADD max_chain_runs integer NOT NULL DEFAULT 50;`,
);
