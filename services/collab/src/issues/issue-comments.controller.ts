import { Controller } from '@nestjs/common';
import { Bus, Handles } from '@retinue/bus';
import {
  addComment,
  listComments,
  previewComment,
  type AddComment,
  type ListComments,
  type Member,
  type PreviewComment,
} from '@retinue/contracts';
import { claimId } from '@retinue/store';
import { Store } from '@retinue/store';
import { CommentViews } from '../comments/comment-views.js';
import type { Caller } from '../directory.js';
import { assertNotBlank } from '../text.js';
import { foresee } from '../triggers/triggers.js';
import { IssueViews } from './issue-views.js';
import { Poster } from './poster.js';

@Controller()
export class IssueCommentsController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly issues: IssueViews,
    private readonly comments: CommentViews,
    private readonly poster: Poster,
  ) {}

  @Handles(addComment)
  async add(input: AddComment, caller: Caller) {
    assertNotBlank(input.content);
    const issue = await this.issues.find(input.issue_id, caller);
    const { id } = claimId(input);
    return this.poster.post(caller, issue, id, input);
  }

  @Handles(previewComment)
  async preview(input: PreviewComment, actor: Member) {
    const issue = await this.issues.find(input.issue_id, actor);
    const { plan } = await this.poster.prepare(actor, issue, input);
    return { items: await foresee(this.store, this.bus, plan, issue) };
  }

  @Handles(listComments)
  async list(input: ListComments, caller: Caller) {
    return this.comments.list((await this.issues.find(input.issue_id, caller)).id, input, caller);
  }
}
