import { sqlMigration } from '@retinue/store';

export const spentBeforeMonth = sqlMigration(
  'SpentBeforeMonth',
  '2027-01-02T17:30Z',
  'ALTER TABLE tasks ADD spent_before_month jsonb',
);
