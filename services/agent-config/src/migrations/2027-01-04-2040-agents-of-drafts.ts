import { sqlMigration } from '@retinue/store';

export const agentsOfDrafts = sqlMigration(
  'AgentsOfDrafts',
  '2027-01-04T20:41Z',
  `ALTER TABLE agents ADD draft_id uuid;
   CREATE UNIQUE INDEX agent_draft ON agents (workspace_id, draft_id) WHERE draft_id IS NOT NULL;`,
);
