import { sqlMigration } from '@retinue/store';

export const inheritRuntimeMcp = sqlMigration(
  'InheritRuntimeMcp',
  '2027-01-02T07:20Z',
  'ALTER TABLE agents ADD inherit_runtime_mcp boolean NOT NULL DEFAULT true',
);
