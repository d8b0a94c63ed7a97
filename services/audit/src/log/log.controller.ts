import { Controller } from '@nestjs/common';
import { Handles, OnEvent } from '@retinue/bus';
import {
  auditHandlers,
  DEFAULT_PAGE_SIZE,
  listAudit,
  toPage,
  type DomainEvent,
  type ListAudit,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Announcer } from './announcer.js';
import { Chain } from './chain.js';
import { findRecords } from './log.queries.js';
import { Names } from './names.js';

@Controller()
export class LogController {
  constructor(
    private readonly store: Store,
    private readonly chain: Chain,
    private readonly announcer: Announcer,
    private readonly names: Names,
  ) {}

  @OnEvent(auditHandlers.record)
  async record(event: DomainEvent) {
    await this.chain.append(event);
    this.announcer.announce(event.workspace_id);
  }

  @Handles(listAudit)
  async list(input: ListAudit) {
    const { limit = DEFAULT_PAGE_SIZE } = input;
    const rows = await this.names.addTo(input.workspace_id, await findRecords(this.store, input, limit + 1));
    return toPage(
      rows.map((row) => ({ ...row, seq: Number(row.seq), position: row.seq })),
      limit,
    );
  }
}
