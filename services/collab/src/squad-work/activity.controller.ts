import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  causedBy,
  DEFAULT_PAGE_SIZE,
  listSquadActivity,
  recordSquadActivity,
  RetinueError,
  toPage,
  type ListSquadActivity,
  type RecordSquadActivity,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Any, LessThan } from 'typeorm';
import type { Caller } from '../directory.js';
import { IssueViews } from '../issues/issue-views.js';
import { SquadRow } from '../squads/squad.entity.js';
import { squadLedIn } from '../squads/squads.js';
import { RunReads } from '../vouching/run-reads.js';
import { isVouched } from '../vouching/vouching.js';
import { SquadActivityRow } from './activity.entity.js';

@Controller()
export class ActivityController {
  constructor(
    private readonly store: Store,
    private readonly issues: IssueViews,
    private readonly runReads: RunReads,
  ) {}

  /** A task has one record, and its last word counts. */
  @Handles(recordSquadActivity)
  async record({ issue_id: ref, outcome, reason = '' }: RecordSquadActivity, caller: Caller) {
    const { id: issue_id } = await this.issues.find(ref, caller);
    const squad_id = caller.kind === 'run' && caller.issue_id === issue_id && (await squadLedIn(this.store, caller));
    if (!squad_id)
      throw new RetinueError('forbidden', "Only a squad's leader can record this, during its run on the issue.");
    const { task_id, originator_id } = caller;
    const activity = await this.store.transaction(async (transaction) => {
      const { manager } = transaction;
      await manager.upsert(SquadActivityRow, { task_id, issue_id, squad_id, outcome, reason, originator_id }, [
        'task_id',
      ]);
      transaction.emit('squad.activity_recorded', causedBy(caller), { squad_id, issue_id, outcome });
      return manager.findOneByOrFail(SquadActivityRow, { task_id });
    });
    return (await this.withSquadNames([activity]))[0]!;
  }

  @Handles(listSquadActivity)
  async list({ issue_id, cursor, limit = DEFAULT_PAGE_SIZE }: ListSquadActivity, caller: Caller) {
    const { id } = await this.issues.find(issue_id, caller);
    const rows = await this.store.manager.find(SquadActivityRow, {
      where: { issue_id: id, ...(cursor !== undefined && { position: LessThan(cursor) }) },
      order: { position: 'DESC' },
      take: limit + 1,
    });
    const runners = await this.runReads.runnersOn(caller, id);
    const given = rows.map((row) =>
      isVouched(row.originator_id ? [row.originator_id] : [], runners) ? row : { ...row, reason: '' },
    );
    return toPage(await this.withSquadNames(given), limit);
  }

  private async withSquadNames(rows: SquadActivityRow[]) {
    if (rows.length === 0) return [];
    const squads = await this.store.manager.findBy(SquadRow, { id: Any(rows.map(({ squad_id }) => squad_id)) });
    const names = new Map(squads.map(({ id, name }) => [id, name]));
    return rows.map((row) => ({ ...row, squad_name: names.get(row.squad_id) ?? '' }));
  }
}
