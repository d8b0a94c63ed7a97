import { sqlMigration } from '@retinue/store';

export const serverAuthors = sqlMigration(
  'ServerAuthors',
  '2027-01-04T20:40Z',
  `ALTER TABLE agent_servers ADD set_by jsonb NOT NULL DEFAULT '{}'`,
);
