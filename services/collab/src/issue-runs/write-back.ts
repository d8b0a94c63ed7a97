import { Injectable } from '@nestjs/common';
import { hasCode, MAX_PROSE, type RunActor } from '@retinue/contracts';
import { derivedId, Store, type Transaction } from '@retinue/store';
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
import { noteOf } from './endings.js';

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

/** An issue on which no agent works any more is not in progress, unless a person has it. */
async function returnToTodo(transaction: Transaction, issue: IssueDetails): Promise<void> {
  const { id, workspace_id, assignee_type, assignee_id } = issue;
  if (assignee_type === 'member') return;
  // The scheduler cannot count a turn that has yet to reach it.
  if ((await openTurnsOf(transaction, id)).some(({ is_on_its_way }) => is_on_its_way)) return;
  const { affected } = await transaction.manager.update(IssueRow, { id, status: 'in_progress' }, { status: 'todo' });
  if (affected)
    transaction.emit(
      'issue.updated',
      { workspace_id },
      { issue_id: id, fields: ['status'], status: 'todo', assignee_id },
    );
}

/** Puts the end of a run on its issue. What it writes has an id derived from the task's, and so is written once. */
@Injectable()
export class WriteBack {
  constructor(
    private readonly store: Store,
    private readonly directory: Directory,
    private readonly issues: IssueViews,
    private readonly poster: Poster,
  ) {}

  /** @param stoppedBy This person cancelled the task, if anyone did. */
  async record(task: TurnOutcome, stoppedBy: string | null): Promise<void> {
    await this.store.manager.update(TurnRow, { id: task.turn_id, open: true }, { open: false });
    if (task.is_retried) return;
    try {
      const issue = await this.issues.find(task.issue_id!, task);
      await (task.status === 'completed' ? this.postOutput(task, issue) : this.reportStop(task, issue, stoppedBy));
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

  private async reportStop(task: TurnOutcome, issue: IssueDetails, stoppedBy: string | null): Promise<void> {
    const { task_id, agent_id, originator_id: voucher_id } = task;
    const [participants, parent] = await Promise.all([
      this.directory.lookUp(task, [agent_id, stoppedBy]),
      this.poster.parentOf(runOf(task), issue),
    ]);
    const content = noteOf(task, participants.nameOf(agent_id), stoppedBy ? participants.nameOf(stoppedBy) : undefined);
    await this.store.transaction(async (transaction) => {
      const id = derivedId(task_id, 'ending');
      const isRepeat =
        content && !(await postNotice(transaction, { id, issue_id: issue.id, content, parent, task_id, voucher_id }));
      if (!isRepeat && !task.origin_is_busy) await returnToTodo(transaction, issue);
    });
  }
}
