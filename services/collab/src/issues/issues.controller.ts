import { Controller } from '@nestjs/common';
import { Bus, Handles } from '@retinue/bus';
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
  type UpdateIssue,
} from '@retinue/contracts';
import { Store } from '@retinue/store';
import { IsNull } from 'typeorm';
import { Directory, refusalToRun, type Caller } from '../directory.js';
import { SquadRow } from '../squads/squad.entity.js';
import { endTasks, firstAnswer } from '../turns/scheduler-commands.js';
import { forecastStarts } from '../turns/forecasts.js';
import { IssueEditor } from './issue-editor.js';
import { IssueViews } from './issue-views.js';
import { IssueRow } from './issue.entity.js';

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
    private readonly bus: Bus,
    private readonly directory: Directory,
    private readonly views: IssueViews,
    private readonly editor: IssueEditor,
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
    const ending = await this.store.transaction(async (transaction) => {
      const { affected } = await transaction.manager.delete(IssueRow, { id });
      if (!affected) return undefined;
      transaction.emit('issue.deleted', causedBy(actor), { issue_id: id, number });
      return endTasks(transaction, actor, { kind: 'issue', id });
    });
    await firstAnswer(ending);
    return issue;
  }

  @Handles(listAssignees)
  async assignees({ workspace_id }: InWorkspace, caller: Caller) {
    const [{ people, agents }, squads] = await Promise.all([
      this.directory.everyone(caller),
      this.store.manager.findBy(SquadRow, { workspace_id, archived_at: IsNull() }),
    ]);
    const runnable = new Map([...agents].filter(([, agent]) => !refusalToRun(agent)));
    const starts = await forecastStarts(this.bus, [...runnable.values()]);
    const items = [
      ...[...people].map(([id, person]) => assignee('member', id, person)),
      ...[...runnable].map(([id, agent]) => ({
        ...assignee('agent', id, agent),
        wait_reason: starts.get(id)?.wait_reason,
      })),
      ...squads
        .filter(({ leader_id }) => runnable.has(leader_id))
        .map((squad) => ({
          ...assignee('squad', squad.id, squad),
          wait_reason: starts.get(squad.leader_id)?.wait_reason,
        })),
    ];
    const { compare } = new Intl.Collator('en');
    return { items: items.toSorted((a, b) => compare(a.name, b.name)) };
  }
}
