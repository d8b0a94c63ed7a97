import { Injectable } from '@nestjs/common';
import type { AuditRecord, DomainEvent } from '@retinue/contracts';
import { Batcher } from '@retinue/flow';
import { Store, type Transaction } from '@retinue/store';
import { AuditSettings } from '../settings.js';
import { appendRecords, lockHeads, loggedAmong, readHead } from './chain.queries.js';
import { hashOf, sealOf, type Head } from './signatures.js';

/** Each workspace's records form one hash chain. */
@Injectable()
export class Chain {
  private readonly batcher = new Batcher<DomainEvent>(
    (events) => this.store.transaction((transaction) => this.write(transaction, events)),
    { max: 500 },
  );

  constructor(
    private readonly store: Store,
    private readonly settings: AuditSettings,
  ) {}

  /** An event that is in the log already is passed over. */
  append(event: DomainEvent): Promise<void> {
    return this.batcher.add(event);
  }

  private async write(transaction: Transaction, events: DomainEvent[]): Promise<void> {
    const key = this.settings.audit_key;
    const workspaceIds = events.map(({ workspace_id }) => workspace_id);
    const heads = await lockHeads(transaction, workspaceIds);
    for (const head of heads) if (head.seal !== sealOf(key, head)) await this.leaveGap(transaction, head);
    const ids = events.map(({ id }) => id);
    const seen = new Set(await loggedAmong(transaction, ids));

    const records: AuditRecord[] = [];
    for (const { type, ...event } of events) {
      if (seen.has(event.id)) continue;
      seen.add(event.id);
      const head = heads.find(({ workspace_id }) => workspace_id === event.workspace_id)!;
      // The id is hashed as the uuid column will give it back.
      const agent_id = typeof event.details.agent_id === 'string' ? event.details.agent_id.toLowerCase() : null;
      const record = { ...event, action: type, agent_id, seq: ++head.seq };
      head.hash = hashOf(key, record, head.hash);
      records.push({ ...record, hash: head.hash });
    }
    const sealed = heads.map((head) => ({ ...head, seal: sealOf(key, head) }));
    await appendRecords(transaction, records, sealed);
  }

  /** Sealing an altered head afresh would hide the change, so the log goes on after a gap that verification finds. */
  private async leaveGap(transaction: Transaction, head: Head): Promise<void> {
    const { last } = (await readHead(transaction, head.workspace_id))!;
    const isNewLog = last === null && head.seq === 0 && head.seal === '';
    if (!isNewLog) head.seq = (last ?? 0) + 1;
  }
}
