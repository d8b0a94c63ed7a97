import { Controller } from '@nestjs/common';
import { Handles } from '@retinue/bus';
import {
  causedBy,
  createIssue,
  deleteIssue,
  getIssue,
  listAssignees,
  listIssues,
  mentionOf,
  RetinueError,
  updateIssue,
  type Assignee,
  type AssigneeType,
  type CreateIssue,
  type InWorkspace,
  type IssueRef,
  type ListIssues,
  type Member,
  type Squad,
  type UpdateIssue,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { Directory, refusalToRun, type Caller } from '../directory.js';
import { Removals } from '../turns/removals.js';
import { IssueEditor } from './issue-editor.js';
import { IssueViews } from './issue-views.js';

const assignee = (
  type: AssigneeType,
  id: string,
  { name, avatar_url = '' }: { name: string; avatar_url?: string },
): Assignee => ({
  type,
  id,
  name,
  avatar_url,
  mention: mentionOf(type, id, name),
});

@Controller()
export class IssuesController {
  constructor(
    private readonly store: Store,
    private readonly directory: Directory,
    private readonly views: IssueViews,
    private readonly editor: IssueEditor,
    private readonly removals: Removals,
  ) {}

  @Handles(createIssue)
  create(input: CreateIssue, caller: Caller) {
    return this.editor.create(input, caller);
  }

  @Handles(updateIssue)
  update(input: UpdateIssue, caller: Caller) {
    return this.editor.update(input, caller);
  }

  @Handles(getIssue)
  async get({ issue_id }: IssueRef, caller: Caller) {
    const [issue] = await this.views.describe([await this.views.find(issue_id, caller)], caller);
    return issue!;
  }

  @Handles(listIssues)
  list(input: ListIssues, caller: Caller) {
    return this.views.list(input, caller);
  }

  @Handles(deleteIssue)
  async delete(input: IssueRef, actor: Member) {
    const issue = await this.get(input, actor);
    const { id, number, can_delete } = issue;
    if (!can_delete) throw new RetinueError('forbidden', "Only an issue's creator and admins can delete it.");
    await this.removals.remove({ kind: 'issue', id }, actor, (writing) => {
      writing.emit('issue.deleted', causedBy(actor), { issue_id: id, number });
      writing.note({ type: 'issue', id });
    });
    return issue;
  }

  @Handles(listAssignees)
  async assignees({ workspace_id }: InWorkspace, caller: Caller) {
    const [{ people, agents }, squads] = await Promise.all([
      this.directory.everyone(caller),
      this.store.query<Squad>(
        'SELECT id, name, avatar_url, leader_id FROM squads WHERE workspace_id = $1 AND archived_at IS NULL',
        [workspace_id],
      ),
    ]);
    const items = [
      ...[...people].map(([id, person]) => assignee('member', id, person)),
      ...[...agents].filter(([, agent]) => !refusalToRun(agent)).map(([id, agent]) => assignee('agent', id, agent)),
      ...squads
        .filter(({ leader_id }) => !refusalToRun(agents.get(leader_id)))
        .map((squad) => assignee('squad', squad.id, squad)),
    ];
    const { compare } = new Intl.Collator('en');
    return { items: items.toSorted((a, b) => compare(a.name, b.name)) };
  }
}
