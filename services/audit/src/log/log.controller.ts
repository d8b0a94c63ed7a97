import { Controller } from '@nestjs/common';
import { EVERY_EVENT, Handles, OnEvent } from '@retinue/bus';
import {
  DEFAULT_PAGE_SIZE,
  listAudit,
  toPage,
  type DomainEvent,
  type JsonObject,
  type ListAudit,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Chain } from './chain.js';
import { AuditRow } from './log.entity.js';

@Controller()
export class LogController {
  constructor(
    private readonly store: Store,
    private readonly chain: Chain,
  ) {}

  @OnEvent(EVERY_EVENT)
  record(event: DomainEvent) {
    return this.chain.append(event);
  }

  @Handles(listAudit)
  async list({
    workspace_id,
    agent_id,
    actor_id,
    action,
    since,
    oldest_first,
    cursor,
    limit = DEFAULT_PAGE_SIZE,
  }: ListAudit) {
    const query = this.store.manager.createQueryBuilder(AuditRow, 'r').where({ workspace_id });
    if (agent_id) query.andWhere({ agent_id });
    if (actor_id) query.andWhere({ actor_id });
    if (action) query.andWhere(`(r.action = :action OR starts_with(r.action, :action || '.'))`, { action });
    if (since) query.andWhere('r.created_at >= :since', { since: new Date(since) });
    if (cursor) query.andWhere(`r.seq ${oldest_first ? '>' : '<'} :cursor`, { cursor });
    const rows = await query
      .orderBy('r.seq', oldest_first ? 'ASC' : 'DESC')
      .limit(limit + 1)
      .getMany();
    return toPage(
      rows.map(({ seq, details, ...row }) => ({
        ...row,
        details: details as JsonObject,
        seq: Number(seq),
        position: seq,
      })),
      limit,
    );
  }
}
