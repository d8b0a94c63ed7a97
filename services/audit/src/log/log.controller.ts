import { Controller } from '@nestjs/common';
import { Handles, OnEvent } from '@retinue/bus';
import {
  auditHandlers,
  DEFAULT_PAGE_SIZE,
  listAudit,
  toPage,
  type AuditRecord,
  type DomainEvent,
  type ListAudit,
} from '@retinue/contracts';
import { conditionsOf, Store } from '@retinue/store';
import { Chain } from './chain.js';

/** An index has this number in it. */
const STRETCH = 4_096;

/**
 * SQL: a `seq` before which no record is as late as the time `?`. Events overtake each other, so times are not quite in
 * order, and each stretch of the log is asked in turn.
 */
const FIRST_SINCE = `(
  SELECT stretch * ${STRETCH} FROM generate_series(0, (SELECT seq / ${STRETCH} FROM heads WHERE workspace_id = $1)) stretch
  WHERE (SELECT max(created_at) FROM records WHERE workspace_id = $1 AND seq / ${STRETCH} = stretch) >= ? LIMIT 1)`;

/** SQL: the actions in the log that are the given one or of its family. It leaps through the index from each to the next. */
const actionsLike = (wanted: string): string => `(
  WITH RECURSIVE logged (action) AS (
    SELECT min(action) FROM records WHERE workspace_id = $1
    UNION ALL SELECT (SELECT min(action) FROM records WHERE workspace_id = $1 AND action > logged.action)
    FROM logged WHERE action IS NOT NULL
  ) SELECT action FROM logged WHERE starts_with(action || '.', ${wanted} || '.'))`;

@Controller()
export class LogController {
  constructor(
    private readonly store: Store,
    private readonly chain: Chain,
  ) {}

  @OnEvent(auditHandlers.record)
  record(event: DomainEvent) {
    return this.chain.append(event);
  }

  @Handles(listAudit)
  async list({ workspace_id, action, since, oldest_first, cursor, limit = DEFAULT_PAGE_SIZE, ...ids }: ListAudit) {
    const parameters: unknown[] = [workspace_id, limit + 1];
    const filters = conditionsOf(
      {
        'agent_id = ?': ids.agent_id,
        'actor_id = ?': ids.actor_id,
        // Given a plain comparison, the planner would read the whole index of stretches for it.
        [`created_at - ?::timestamptz >= '0' AND seq >= ${FIRST_SINCE}`]: since && new Date(since),
        [`seq ${oldest_first ? '>' : '<'} ?`]: cursor,
      },
      parameters,
    );
    const matching = `SELECT * FROM records WHERE workspace_id = $1 ${filters}`;
    const direction = oldest_first ? 'ASC' : 'DESC';
    const page = `ORDER BY seq ${direction} LIMIT $2`;
    // Told that the action equals one, the planner would take it for a common one, and walk the whole log.
    const pageOfAction = `${matching} AND action BETWEEN chosen.action AND chosen.action
      ORDER BY action ${direction}, seq ${direction} LIMIT $2`;
    const rows = await this.store.query<Omit<AuditRecord, 'seq'> & { seq: string }>(
      action
        ? `SELECT found.* FROM ${actionsLike(`$${parameters.push(action)}`)} chosen, LATERAL (${pageOfAction}) found ${page}`
        : `${matching} ${page}`,
      parameters,
    );
    return toPage(
      rows.map((row) => ({ ...row, seq: Number(row.seq), position: row.seq })),
      limit,
    );
  }
}
