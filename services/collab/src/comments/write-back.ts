import { Injectable } from '@nestjs/common';
import { hasCode, MAX_PROSE, type RunActor } from '@retinue/contracts';
import { derivedId, Store } from '@retinue/store';
import { Directory } from '../directory.js';
import { IssueViews, type IssueRow } from '../issues/issue-views.js';
import { Feed } from '../live/feed.js';
import { cut } from '../text.js';
import { insertComment } from './comment-rows.js';
import { Poster } from './poster.js';
import type { TurnOutcome } from '../turns/turn-requests.js';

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
    private readonly feed: Feed,
    private readonly directory: Directory,
    private readonly issues: IssueViews,
    private readonly poster: Poster,
  ) {}

  async record(task: TurnOutcome): Promise<void> {
    await this.store.query('UPDATE turns SET open = false WHERE id = $1 AND open', [task.turn_id]);
    if (task.status === 'cancelled' || task.is_retried) return;
    try {
      const issue = await this.issues.find(task.issue_id!, task);
      await (task.status === 'completed' ? this.postOutput(task, issue) : this.reportFailure(task, issue));
    } catch (error) {
      if (!hasCode(error, 'issue_not_found')) throw error;
    }
  }

  private async postOutput(task: TurnOutcome, issue: IssueRow): Promise<void> {
    const [hasSpoken] = await this.store.query(
      `SELECT FROM comments WHERE task_id = $1 UNION ALL SELECT FROM squad_activity WHERE task_id = $1 AND outcome = 'no_action' LIMIT 1`,
      [task.task_id],
    );
    if (hasSpoken || !task.text.trim()) return;
    await this.poster.post(runOf(task), issue, derivedId(task.task_id, 'ending'), { content: asComment(task) }, true);
  }

  private async reportFailure(task: TurnOutcome, issue: IssueRow): Promise<void> {
    const { task_id, agent_id, workspace_id, failure_reason, error } = task;
    const [participants, parent] = await Promise.all([
      this.directory.lookUp(task, [agent_id]),
      this.poster.parentOf(runOf(task), issue),
    ]);
    // Indented, so that whatever the tool printed is shown as it is.
    const cause = error ? `\n\n${cut(error, MAX_ERROR).replaceAll(/^/gm, '    ')}` : '';
    await this.feed.write(task, async (writing) => {
      const added = await insertComment(writing, issue, {
        id: derivedId(task_id, 'ending'),
        author: { type: 'system', id: null },
        content: `The run of ${participants.nameOf(agent_id)} failed (\`${failure_reason}\`).${cause}`,
        parent,
        task_id,
      });
      if (!added || task.origin_is_busy) return;
      const [moved] = await writing.query(
        `UPDATE issues SET status = 'todo' WHERE id = $1 AND status = 'in_progress'
           AND NOT EXISTS (SELECT FROM turns WHERE issue_id = $1 AND open AND request IS NOT NULL) RETURNING 1`,
        [issue.id],
      );
      if (moved)
        writing.emit(
          'issue.updated',
          { workspace_id },
          { issue_id: issue.id, fields: ['status'], status: 'todo', assignee_id: issue.assignee_id },
        );
    });
  }
}
