import { sqlMigration } from '../sql-migration.js';

export const handovers = sqlMigration(
  'Handovers',
  '2027-01-04T19:01Z',
  `CREATE TABLE handover_rows (
     position bigserial PRIMARY KEY,
     table_name text NOT NULL,
     content json NOT NULL
   )`,
);
