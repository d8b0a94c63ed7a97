import { HANDOVERS } from '@retinue/contracts';
import type { Takeover } from '@retinue/store';

/** An endpoint is sealed under its table's name and its row's id. Both stay the same, so it opens here too. */
export const takeWebhooks: Takeover = {
  name: 'TakeWebhooks',
  date: '2027-01-04T19:11Z',
  from: HANDOVERS.audit,
  tables: ['webhooks', 'deliveries', 'idempotency_keys'],
};
