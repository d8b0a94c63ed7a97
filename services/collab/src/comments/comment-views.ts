import { Injectable } from '@nestjs/common';
import { isAdmin, RetinueError, type IssueComment, type ListComments, type Page } from '@retinue/contracts';
import { onlyId, Store } from '@retinue/store';
import { isUUID } from 'class-validator';
import { authorOf, Directory, type Caller, type Participants } from '../directory.js';
import { RunReads } from '../vouching/run-reads.js';
import { isVouched } from '../vouching/vouching.js';
import type { CommentRow } from './comment.entity.js';
import { findShownComment, idsStartingAs, pageOfComments } from './comments.queries.js';

export const commentNotFound = () => new RetinueError('comment_not_found', 'There is no such comment here.');

export function commentView(comment: CommentRow, participants: Participants, caller: Caller): IssueComment {
  const { author_id, deleted } = comment;
  const isOwn = author_id === authorOf(caller).id;
  return {
    ...comment,
    author_name: participants.nameOf(author_id),
    author_avatar_url: participants.avatarOf(author_id),
    can_edit: !deleted && isOwn && caller.kind === 'member',
    can_delete: !deleted && (isOwn || isAdmin(caller)),
  };
}

@Injectable()
export class CommentViews {
  constructor(
    private readonly store: Store,
    private readonly directory: Directory,
    private readonly runReads: RunReads,
  ) {}

  async get(id: string, caller: Caller): Promise<IssueComment> {
    const comment = await findShownComment(this.store, caller.workspace_id, id);
    if (!comment) throw commentNotFound();
    const runners = await this.runReads.runnersOn(caller, comment.issue_id);
    if (comment.author_id !== authorOf(caller).id && !isVouched(Object.keys(comment.vouched_by), runners))
      throw commentNotFound();
    return (await this.describe([comment], caller))[0]!;
  }

  async wholeId(start: string, { workspace_id }: Caller): Promise<string> {
    if (isUUID(start, 'loose')) return start;
    const id = onlyId('comment_id', await idsStartingAs(this.store, workspace_id, start));
    if (!id) throw commentNotFound();
    return id;
  }

  async list(issueId: string, input: ListComments, caller: Caller): Promise<Page<IssueComment>> {
    const runners = await this.runReads.runnersOn(caller, issueId);
    const only = runners ? { runners, agent_id: authorOf(caller).id } : undefined;
    const page = await pageOfComments(this.store, issueId, input, only);
    return { ...page, items: await this.describe(page.items, caller) };
  }

  private async describe(comments: CommentRow[], caller: Caller): Promise<IssueComment[]> {
    const participants = await this.directory.lookUp(
      caller,
      comments.map(({ author_id }) => author_id),
    );
    return comments.map((comment) => commentView(comment, participants, caller));
  }
}
