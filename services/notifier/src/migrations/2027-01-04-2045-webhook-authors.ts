import { sqlMigration } from '@retinue/store';

export const webhookAuthors = sqlMigration(
  'WebhookAuthors',
  '2027-01-04T20:45Z',
  'ALTER TABLE webhooks ADD url_set_by uuid',
);
