import { Injectable } from '@nestjs/common';
import { causedBy, RetinueError, type PostedComment } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { authorOf, type Caller } from '../directory.js';
import { targetOf } from '../issues/assignment.js';
import { issueNotFound, type IssueRow } from '../issues/issue-views.js';
import { Triggers, type Plan } from '../issues/triggers.js';
import { Feed } from '../live/feed.js';
import { commentNotFound, insertComment, type CommentRow } from './comment-rows.js';
import { commentView } from './comment-views.js';
import { targetsOf, type Situation } from './routing.js';

const MAX_MENTIONS = 50;

export interface Draft {
  content: string;
  parent_id?: string;
}

type Parent = NonNullable<Situation['parent']> & { id: string; thread_id: string };

/** A thread's agent is the one that wrote in it last or, before any has, one that it last called on. */
const PARENT = `
  SELECT id, thread_id, author_type, author_id, coalesce(
    (SELECT author_id FROM comments WHERE thread_id = c.thread_id AND author_type = 'agent' ORDER BY position DESC LIMIT 1),
    (SELECT agent_id FROM comments JOIN triggers ON source_id = id
     WHERE thread_id = c.thread_id AND agent_id IS DISTINCT FROM $3 ORDER BY position DESC, agent_id LIMIT 1)
  ) AS thread_agent_id FROM comments c WHERE issue_id = $1`;

/** Posts comments, and starts the agents that they call on. */
@Injectable()
export class Poster {
  constructor(
    private readonly store: Store,
    private readonly feed: Feed,
    private readonly triggers: Triggers,
  ) {}

  /** @param lenient Passes over the mentions beyond the limit, for a text that nobody could correct. */
  async prepare(
    caller: Caller,
    issue: IssueRow,
    { content, parent_id }: Draft,
    lenient = false,
  ): Promise<{ plan: Plan; parent?: Parent }> {
    const author = authorOf(caller);
    const parent = await this.parentOf(caller, issue, parent_id);
    const targets = targetsOf({ content, author, parent, assignee: targetOf(issue), leader_id: issue.squad_leader_id });
    if (targets.length > MAX_MENTIONS && !lenient)
      throw RetinueError.invalid('content', `must mention at most ${MAX_MENTIONS} agents and squads`);
    return { parent, plan: await this.triggers.plan(caller, issue.id, targets.slice(0, MAX_MENTIONS), [author.id]) };
  }

  /** The comment and its turns commit together. Posting under the same id again changes nothing. */
  async post(caller: Caller, issue: IssueRow, id: string, draft: Draft, lenient = false): Promise<PostedComment> {
    const { plan, parent } = await this.prepare(caller, issue, draft, lenient);
    const task_id = caller.kind === 'run' && caller.issue_id === issue.id ? caller.task_id : undefined;
    const [comment, fired] = await this.feed.write(caller, async (writing) => {
      const added = await insertComment(writing, issue, {
        id,
        author: authorOf(caller),
        content: draft.content,
        parent,
        task_id,
      });
      if (added) {
        writing.emit('comment.created', causedBy(caller), { comment_id: id, issue_id: issue.id });
        return [added, await this.triggers.fire(writing, plan, issue, { id, comment: added })];
      }
      const [earlier] = await writing.query<CommentRow>('SELECT * FROM comments WHERE id = $1', [id]);
      if (!earlier) throw issueNotFound();
      return [earlier, await this.triggers.recall(writing, plan, { id })];
    });
    return { ...commentView(comment, plan.participants, caller), trigger_outcomes: await this.triggers.send(fired) };
  }

  /** Unless it says otherwise, a run replies under the comment that started it. */
  async parentOf(caller: Caller, issue: IssueRow, parentId?: string): Promise<Parent | undefined> {
    if (parentId) {
      const [parent] = await this.store.query<Parent>(`${PARENT} AND id = $2`, [
        issue.id,
        parentId,
        issue.squad_leader_id ?? issue.assignee_id,
      ]);
      if (!parent) throw commentNotFound();
      return parent;
    }
    if (caller.kind !== 'run' || caller.issue_id !== issue.id) return undefined;
    const [trigger] = await this.store.query<Parent>(
      'SELECT c.id, c.thread_id, c.author_type, c.author_id FROM turns t JOIN comments c ON c.id = t.reply_to WHERE t.id = $1',
      [caller.turn_id],
    );
    return trigger;
  }
}
