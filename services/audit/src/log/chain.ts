import { Injectable } from '@nestjs/common';
import type { AuditRecord, DomainEvent } from '@retinue/contracts';
import { Batcher } from '@retinue/flow';
import { Store, type Transaction } from '@retinue/store';
import { AuditSettings } from '../settings.js';
import { WebhookSender } from '../webhooks/webhook-sender.js';
import { fanOut, hasWebhooks } from '../webhooks/fan-out.js';
import { hashOf, sealOf, type Head } from './signatures.js';

/** Each workspace's records form one hash chain. */
@Injectable()
export class Chain {
  private readonly batcher = new Batcher<DomainEvent>(
    async (events) => {
      const webhookIds = await this.store.transaction((transaction) => this.write(transaction, events));
      for (const webhookId of webhookIds) this.sender.wake(webhookId);
    },
    { max: 500 },
  );

  constructor(
    private readonly store: Store,
    private readonly settings: AuditSettings,
    private readonly sender: WebhookSender,
  ) {}

  /** An event that is in the log already is passed over. */
  append(event: DomainEvent): Promise<void> {
    return this.batcher.add(event);
  }

  /** Webhook deliveries commit with their records, so each is made once. Returns the webhooks that got one. */
  private async write(transaction: Transaction, events: DomainEvent[]): Promise<string[]> {
    const key = this.settings.audit_key;
    // The upsert locks each head, in a fixed order, so that replicas append one at a time.
    const heads = await transaction.query<Head & { has_webhooks: boolean }>(
      `INSERT INTO heads (workspace_id) SELECT DISTINCT unnest($1::uuid[]) ORDER BY 1
       ON CONFLICT (workspace_id) DO UPDATE SET seq = heads.seq
       RETURNING workspace_id, seq::float8, hash, seal, ${hasWebhooks('heads.workspace_id')} AS has_webhooks`,
      [events.map(({ workspace_id }) => workspace_id)],
    );
    for (const head of heads) if (head.seal !== sealOf(key, head)) await this.leaveGap(transaction, head);
    const logged = await transaction.query<{ id: string }>('SELECT id FROM records WHERE id = ANY($1)', [
      events.map(({ id }) => id),
    ]);
    const seen = new Set(logged.map(({ id }) => id));

    const records: AuditRecord[] = [];
    const forWebhooks: DomainEvent[] = [];
    for (const { type, ...event } of events) {
      if (seen.has(event.id)) continue;
      seen.add(event.id);
      const head = heads.find(({ workspace_id }) => workspace_id === event.workspace_id)!;
      // Hashed as the uuid column will give it back.
      const agent_id = typeof event.details.agent_id === 'string' ? event.details.agent_id.toLowerCase() : null;
      const record = { ...event, action: type, agent_id, seq: ++head.seq };
      head.hash = hashOf(key, record, head.hash);
      records.push({ ...record, hash: head.hash });
      if (head.has_webhooks) forWebhooks.push({ ...event, type });
    }
    await transaction.query(
      `WITH added AS (INSERT INTO records SELECT * FROM json_populate_recordset(NULL::records, $1))
       UPDATE heads SET seq = new.seq, hash = new.hash, seal = new.seal
       FROM json_populate_recordset(NULL::heads, $2) new WHERE heads.workspace_id = new.workspace_id`,
      [JSON.stringify(records), JSON.stringify(heads.map((head) => ({ ...head, seal: sealOf(key, head) })))],
    );
    return fanOut(transaction, forWebhooks);
  }

  /** Sealing an altered head afresh would hide the change, so the log goes on after a gap that verification finds. */
  private async leaveGap(transaction: Transaction, head: Head): Promise<void> {
    const [last] = await transaction.query<{ seq: string }>(
      'SELECT seq FROM records WHERE workspace_id = $1 ORDER BY seq DESC LIMIT 1',
      [head.workspace_id],
    );
    const isNewLog = !last && head.seq === 0 && head.seal === '';
    if (!isNewLog) head.seq = Number(last?.seq ?? 0) + 1;
  }
}
