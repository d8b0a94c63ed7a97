import { Injectable } from '@nestjs/common';
import { hasCode, MAX_PROSE, type RunActor } from '@retinue/contracts';
import { derivedId, Store } from '@retinue/store';
import { CommentRow } from '../comments/comment.entity.js';
import { postNotice } from '../comments/notices.js';
import { Directory } from '../directory.js';
import { IssueViews } from '../issues/issue-views.js';
import { IssueRow } from '../issues/issue.entity.js';
import type { IssueDetails } from '../issues/issues.queries.js';
import { Poster } from '../issues/poster.js';
import { SquadActivityRow } from '../squad-work/activity.entity.js';
import { cut } from '../text.js';
import type { TurnOutcome } from '../turns/turn-outcomes.js';
import { TurnRow } from '../turns/turn.entity.js';
import { openTurnsOf } from '../turns/turns.queries.js';

const MAX_ERROR = 2_000;

function asComment({ text, task_id }: TurnOutcome): string {
  if (cut(text, MAX_PROSE) === text) return text;
  const note = `\n\n[Cut here. The task ${task_id} has all of it.]`;
  return cut(text, MAX_PROSE - note.length) + note;
}

const runOf = ({ text: _text, error: _error, ...task }: TurnOutcome): RunActor => ({
  ...task,
  kind: 'run',
  skill_hashes: [],
  read_only: false,
});

/** Puts the end of a run on its issue. What it writes has an id derived from the task's, and so is written once. */
@Injectable()
export class WriteBack {
  constructor(
    private readonly store: Store,
    private readonly directory: Directory,
    private readonly issues: IssueViews,
    private readonly poster: Poster,
  ) {}

  async record(task: TurnOutcome): Promise<void> {
    await this.store.manager.update(TurnRow, { id: task.turn_id, open: true }, { open: false });
    if (task.status === 'cancelled' || task.is_retried) return;
    try {
      const issue = await this.issues.find(task.issue_id!, task);
      await (task.status === 'completed' ? this.postOutput(task, issue) : this.reportFailure(task, issue));
    } catch (error) {
      if (!hasCode(error, 'issue_not_found')) throw error;
    }
  }

  private async postOutput(task: TurnOutcome, issue: IssueDetails): Promise<void> {
    const { task_id, text } = task;
    if (!text.trim()) return;
    const [hasCommented, choseSilence] = await Promise.all([
      this.store.manager.existsBy(CommentRow, { task_id }),
      this.store.manager.existsBy(SquadActivityRow, { task_id, outcome: 'no_action' }),
    ]);
    if (hasCommented || choseSilence) return;
    await this.poster.post(runOf(task), issue, derivedId(task_id, 'ending'), { content: asComment(task) }, true);
  }

  private async reportFailure(task: TurnOutcome, issue: IssueDetails): Promise<void> {
    const { task_id, agent_id, workspace_id, failure_reason, error } = task;
    const [participants, parent] = await Promise.all([
      this.directory.lookUp(task, [agent_id]),
      this.poster.parentOf(runOf(task), issue),
    ]);
    // The error is indented, so that whatever the tool printed is shown as it is.
    const cause = error ? `\n\n${cut(error, MAX_ERROR).replaceAll(/^/gm, '    ')}` : '';
    await this.store.transaction(async (transaction) => {
      const added = await postNotice(transaction, {
        id: derivedId(task_id, 'ending'),
        issue_id: issue.id,
        content: `The run of ${participants.nameOf(agent_id)} failed (\`${failure_reason}\`).${cause}`,
        parent,
        task_id,
      });
      if (!added || task.origin_is_busy) return;
      // The scheduler cannot count a turn that has yet to reach it.
      if ((await openTurnsOf(transaction, issue.id)).some(({ is_on_its_way }) => is_on_its_way)) return;
      const inProgress = { id: issue.id, status: 'in_progress' } as const;
      const { affected } = await transaction.manager.update(IssueRow, inProgress, { status: 'todo' });
      if (affected)
        transaction.emit(
          'issue.updated',
          { workspace_id },
          { issue_id: issue.id, fields: ['status'], status: 'todo', assignee_id: issue.assignee_id },
        );
    });
  }
}
