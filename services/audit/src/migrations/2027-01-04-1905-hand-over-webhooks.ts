import { sqlMigration } from '@retinue/store';

/** Webhooks move to notifier. Creating one was the only call here that took an idempotency key. */
export const handOverWebhooks = sqlMigration(
  'HandOverWebhooks',
  '2027-01-04T19:05Z',
  `LOCK idempotency_keys, webhooks, deliveries;
   INSERT INTO handover_rows (table_name, content) SELECT 'webhooks', to_json(w) FROM webhooks w;
   INSERT INTO handover_rows (table_name, content) SELECT 'deliveries', to_json(d) FROM deliveries d;
   INSERT INTO handover_rows (table_name, content) SELECT 'idempotency_keys', to_json(k) FROM idempotency_keys k;
   DELETE FROM idempotency_keys;
   DROP TABLE deliveries, webhooks;`,
);
