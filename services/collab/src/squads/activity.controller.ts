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
  type SquadActivity,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import type { Caller } from '../directory.js';
import { IssueViews } from '../issues/issue-views.js';
import { Feed } from '../live/feed.js';
import { squadLedIn } from './squad-rows.js';

const SQUAD_NAME = '(SELECT name FROM squads WHERE id = squad_id) AS squad_name';

@Controller()
export class ActivityController {
  constructor(
    private readonly store: Store,
    private readonly feed: Feed,
    private readonly issues: IssueViews,
  ) {}

  /** A task has one record, and its last word counts. */
  @Handles(recordSquadActivity)
  async record({ issue_id: ref, outcome, reason = '' }: RecordSquadActivity, caller: Caller) {
    const { id: issue_id } = await this.issues.find(ref, caller);
    const squad_id = caller.kind === 'run' && caller.issue_id === issue_id && (await squadLedIn(this.store, caller));
    if (!squad_id)
      throw new RetinueError('forbidden', "Only a squad's leader can record this, during its run on the issue.");
    return this.feed.write(caller, async (writing) => {
      const [activity] = await writing.query<SquadActivity>(
        `INSERT INTO squad_activity (task_id, issue_id, squad_id, outcome, reason) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (task_id) DO UPDATE SET outcome = $4, reason = $5 RETURNING *, ${SQUAD_NAME}`,
        [caller.task_id, issue_id, squad_id, outcome, reason],
      );
      writing.emit('squad.activity_recorded', causedBy(caller), { squad_id, issue_id, outcome });
      writing.note({ type: 'squad_activity', id: caller.task_id, issue_id });
      return activity!;
    });
  }

  @Handles(listSquadActivity)
  async list({ issue_id, cursor, limit = DEFAULT_PAGE_SIZE }: ListSquadActivity, caller: Caller) {
    const { id } = await this.issues.find(issue_id, caller);
    const rows = await this.store.query<SquadActivity & { position: string }>(
      `SELECT *, ${SQUAD_NAME} FROM squad_activity WHERE issue_id = $1 AND ($2::bigint IS NULL OR position < $2)
       ORDER BY position DESC LIMIT $3`,
      [id, cursor, limit + 1],
    );
    return toPage(rows, limit);
  }
}
