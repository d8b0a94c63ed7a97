import { sqlMigration } from '@retinue/store';

export const fallbacksAndBudgets = sqlMigration(
  'FallbacksAndBudgets',
  '2027-01-02T10:20Z',
  `ALTER TABLE agents ADD fallback_runtimes jsonb NOT NULL DEFAULT '[]', ADD budget jsonb NOT NULL DEFAULT '{}';
     CREATE INDEX ON agents USING gin (fallback_runtimes jsonb_path_ops);`,
);
