import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import { diffIssueRevisions, listIssueRevisions, rollBackIssue, type InputOf, type Member } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Directory } from '../directory.js';
import { IssueEditor } from './issue-editor.js';
import { issueHistory } from './issue-history.js';
import { IssueViews } from './issue-views.js';

/** Every member may edit an issue, and so may see and restore its earlier text. A run may not. */
@Controller()
export class IssueRevisionsController {
  constructor(
    private readonly store: Store,
    private readonly directory: Directory,
    private readonly views: IssueViews,
    private readonly editor: IssueEditor,
  ) {}

  @Handles(listIssueRevisions)
  async list(input: InputOf<typeof listIssueRevisions>, actor: Member) {
    const page = await issueHistory.list(this.store, await this.views.find(input.issue_id, actor), input);
    const authors = await this.directory.lookUp(
      actor,
      page.items.map(({ author_id }) => author_id),
    );
    return { ...page, items: page.items.map((item) => ({ ...item, author_name: authors.nameOf(item.author_id) })) };
  }

  @Handles(diffIssueRevisions)
  async diff(input: InputOf<typeof diffIssueRevisions>, actor: Member) {
    return issueHistory.diff(this.store, await this.views.find(input.issue_id, actor), input);
  }

  @Handles(rollBackIssue)
  async rollBack({ revision, ...input }: InputOf<typeof rollBackIssue>, actor: Member) {
    const texts = await issueHistory.textsAt(this.store, await this.views.find(input.issue_id, actor), revision);
    return this.editor.update({ ...input, ...texts }, actor);
  }
}
