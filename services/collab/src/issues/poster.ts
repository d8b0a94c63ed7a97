import { Injectable } from '@nestjs/common';
import { causedBy, originatorOf, RetinueError, type PostedComment } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { commentNotFound, commentView } from '../comments/comment-views.js';
import { CommentRow } from '../comments/comment.entity.js';
import { findParent, findReplyTarget, insertComment, type ParentComment } from '../comments/comments.queries.js';
import { mentionsIn } from '../comments/mentions.js';
import { acceptComments } from '../comments/vouching.queries.js';
import { authorOf, type Caller } from '../directory.js';
import { Planner, type Plan } from '../triggers/planner.js';
import { targetsOf } from '../triggers/routing.js';
import { fire, outcomesOf, recall } from '../triggers/triggers.js';
import { targetOf } from './assignment.js';
import { issueNotFound } from './issue-views.js';
import type { IssueDetails } from './issues.queries.js';
import { MentionableNames } from './mentionable.js';

const MAX_MENTIONS = 50;

interface CommentText {
  content: string;
  parent_id?: string;
}

/** Posts comments, and starts the agents that they call on. */
@Injectable()
export class Poster {
  constructor(
    private readonly store: Store,
    private readonly planner: Planner,
    private readonly names: MentionableNames,
  ) {}

  /** With `lenient`, mentions beyond the limit are passed over, which suits a text that nobody could correct. */
  async prepare(
    caller: Caller,
    issue: IssueDetails,
    { content, parent_id }: CommentText,
    lenient = false,
  ): Promise<{ plan: Plan; parent?: ParentComment; mentioned_names: string[] }> {
    const author = authorOf(caller);
    const [parent, mentions] = await Promise.all([
      this.parentOf(caller, issue, parent_id),
      mentionsIn(content, () => this.names.on(issue, caller)),
    ]);
    const targets = targetsOf({
      content,
      mentions,
      author,
      parent,
      assignee: targetOf(issue),
      leader_id: issue.squad_leader_id,
    });
    if (targets.length > MAX_MENTIONS && !lenient)
      throw RetinueError.invalid('content', `must mention at most ${MAX_MENTIONS} agents and squads`);
    const plan = await this.planner.plan(caller, issue.id, targets.slice(0, MAX_MENTIONS), [author.id]);
    return { parent, plan, mentioned_names: mentions.typed_names };
  }

  /** The comment and its turns commit together. Posting under the same id again changes nothing. */
  async post(
    caller: Caller,
    issue: IssueDetails,
    id: string,
    text: CommentText,
    lenient = false,
  ): Promise<PostedComment> {
    const { plan, parent, mentioned_names } = await this.prepare(caller, issue, text, lenient);
    const task_id = caller.kind === 'run' && caller.issue_id === issue.id ? caller.task_id : undefined;
    const [comment, fired] = await this.store.transaction(async (transaction) => {
      const added = await insertComment(transaction, {
        id,
        issue_id: issue.id,
        author: authorOf(caller),
        voucher_id: originatorOf(caller),
        content: text.content,
        mentioned_names,
        parent,
        task_id,
      });
      if (added) {
        if (caller.kind === 'member' && parent && !(caller.user_id in parent.vouched_by))
          await acceptComments(transaction, issue.id, caller.user_id, { id: parent.id });
        transaction.emit('comment.created', causedBy(caller), { comment_id: id, issue_id: issue.id });
        return [added, await fire(transaction, plan, issue, { id, comment: added })];
      }
      const earlier = await transaction.manager.findOneBy(CommentRow, { id });
      if (!earlier) throw issueNotFound();
      return [earlier, await recall(transaction, plan, { id })];
    });
    return { ...commentView(comment, plan.participants, caller), trigger_outcomes: await outcomesOf(fired) };
  }

  /** Unless it says otherwise, a run replies under the comment that started it. */
  async parentOf(caller: Caller, issue: IssueDetails, parentId?: string): Promise<ParentComment | undefined> {
    if (parentId) {
      const parent = await findParent(this.store, issue.id, parentId, issue.squad_leader_id ?? issue.assignee_id);
      if (!parent) throw commentNotFound();
      return parent;
    }
    if (caller.kind !== 'run' || caller.issue_id !== issue.id) return undefined;
    return findReplyTarget(this.store, caller.turn_id);
  }
}
