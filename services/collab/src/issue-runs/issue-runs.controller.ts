import { Controller } from '@nestjs/common';
import { Bus, Handles } from '@retinue/bus';
import {
  getTask,
  isFinal,
  listIssueRuns,
  listTasks,
  MAX_PAGE_SIZE,
  rerunIssue,
  RetinueError,
  type ListIssueRuns,
  type Member,
  type RerunIssue,
} from '@retinue/contracts';
import { claimId, Store } from '@retinue/store';
import { assertRunnable, Directory, refusalToRun, type Caller } from '../directory.js';
import { targetOf } from '../issues/assignment.js';
import { issueNotFound, IssueViews } from '../issues/issue-views.js';
import { IssueRow } from '../issues/issue.entity.js';
import { Planner } from '../triggers/planner.js';
import { conversationOf, fire, outcomesOf, recall } from '../triggers/triggers.js';
import { TurnRow } from '../turns/turn.entity.js';

const stillAtWork = (taskId: string) =>
  new RetinueError(
    'task_unfinished',
    `The assignee still has the task ${taskId} on this issue. Cancel it first, or let it end.`,
  );

@Controller()
export class IssueRunsController {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly directory: Directory,
    private readonly views: IssueViews,
    private readonly planner: Planner,
  ) {}

  @Handles(listIssueRuns)
  async list({ issue_id: ref, ...paging }: ListIssueRuns, caller: Caller) {
    const { id: issue_id } = await this.views.find(ref, caller);
    const { items, next_cursor } = await this.bus.call(listTasks, { ...paging, issue_id }, caller);
    const participants = await this.directory.lookUp(
      caller,
      items.flatMap(({ agent_id, originator_id }) => [agent_id, originator_id]),
    );
    const runs = items.map((task) => {
      const { agent_id, originator_id, status } = task;
      const agent = participants.agents.get(agent_id);
      return {
        ...task,
        agent_name: participants.nameOf(agent_id),
        agent_avatar_url: participants.avatarOf(agent_id),
        originator_name: participants.nameOf(originator_id),
        can_cancel: task.can!.includes('cancel'),
        can_retry: isFinal(status) && caller.kind === 'member' && !refusalToRun(agent),
      };
    });
    return { items: runs, next_cursor };
  }

  /** The new conversation would work beside the old one, so that one must be at rest. */
  @Handles(rerunIssue)
  async rerun(input: RerunIssue, actor: Member) {
    const { workspace_id } = actor;
    const issue = await this.views.find(input.issue_id, actor);
    const target = targetOf(issue);
    if (!target) throw new RetinueError('issue_unassigned', 'Assign the issue to an agent or a squad first.');
    const plan = await this.planner.plan(actor, issue.id, [target], []);
    const { agent } = plan.calls[0]!;
    assertRunnable(agent);
    const { agent_id } = agent.placement;
    const source = claimId(input);
    const { items: tasks } = await this.bus.call(
      listTasks,
      { workspace_id, issue_id: issue.id, agent_id, limit: MAX_PAGE_SIZE },
      actor,
    );

    const fired = await this.store.transaction(async (transaction) => {
      const { manager } = transaction;
      const locked = await manager.findOne(IssueRow, { where: { id: issue.id }, lock: { mode: 'for_no_key_update' } });
      if (!locked) throw issueNotFound();
      const earlier = await recall(transaction, plan, source);
      if (earlier.length > 0) return earlier;

      const conversation_id = conversationOf(locked, agent_id);
      const waiting = await manager.findOneBy(TurnRow, { issue_id: issue.id, open: true, conversation_id });
      const unfinished = waiting ?? tasks.find(({ status }) => !isFinal(status));
      if (unfinished) throw stillAtWork(unfinished.id);
      const restarts = { ...locked.restarts, [agent_id]: source.id };
      await manager.update(IssueRow, { id: issue.id }, { restarts });
      return fire(transaction, plan, { ...locked, restarts }, source);
    });
    const [outcome] = await outcomesOf(fired);
    return this.bus.call(getTask, { workspace_id, task_id: outcome!.task_id! }, actor);
  }
}
