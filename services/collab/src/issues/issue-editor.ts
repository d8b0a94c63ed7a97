import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import {
  causedBy,
  CLOSED_STATUSES,
  originatorOf,
  RetinueError,
  type CreateIssue,
  type IssueSettings,
  type Runners,
  type SavedIssue,
  type UpdateIssue,
} from '@retinue/contracts';
import { claimId, Store, violates, type Transaction } from '@retinue/store';
import { IsNull } from 'typeorm';
import { acceptComments } from '../comments/vouching.queries.js';
import { assertRunnable, authorOf, type Caller } from '../directory.js';
import { linkRepository } from '../repositories/repository-links.js';
import { holdSquad, squadLedIn, squadNotFound } from '../squads/squads.js';
import { Planner, type Plan } from '../triggers/planner.js';
import { fire, outcomesOf, recall, type FiredCall } from '../triggers/triggers.js';
import { RemovalRow } from '../turns/removal.entity.js';
import { firstAnswer, prioritiseTasks } from '../turns/scheduler-commands.js';
import { RunReads } from '../vouching/run-reads.js';
import { isReassigned, requestedAssignment, startsRun, targetOf, type Assignment } from './assignment.js';
import { issueHistory } from './issue-history.js';
import { issueNotFound, IssueViews } from './issue-views.js';
import { acceptedColumns, assertNotWithheld, issueVouching } from './issue-vouching.js';
import { IssueRow } from './issue.entity.js';
import { insertIssue, isAtOrAbove, issueById, type EditableColumns, type IssueDetails } from './issues.queries.js';

type Columns = Partial<EditableColumns>;

const NEW_ISSUE = {
  description: '',
  status: 'todo',
  priority: 'none',
  assignee_type: null,
  assignee_id: null,
} as const;

/** The parent may have been deleted between the check and the write. */
function explainMissing(error: unknown): never {
  throw violates(error, 'issue_parent') ? issueNotFound() : error;
}

/** A forbidden assignment is refused even when it would start no run. */
function assertAssignable({ assignee_type, assignee_id }: Assignment, { participants, calls: [call] }: Plan): void {
  if (assignee_type === 'member' && !participants.people.get(assignee_id!)?.is_member)
    throw new RetinueError('member_not_found', 'This workspace has no such member.');
  if (assignee_type === 'squad' && !call?.name) throw squadNotFound();
  if (call) assertRunnable(call.agent);
}

/** Saves issues, and starts their assignees. */
@Injectable()
export class IssueEditor {
  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly views: IssueViews,
    private readonly planner: Planner,
    private readonly runReads: RunReads,
  ) {}

  async create(input: CreateIssue, caller: Caller): Promise<SavedIssue> {
    const { workspace_id } = caller;
    const creator = authorOf(caller);
    const fields = { ...NEW_ISSUE, ...(await this.columnsOf(input)) };
    const plan = await this.planFor(caller, undefined, fields, creator.id);
    const { id, repeated } = claimId(input);
    const [issue, fired] = await this.store.transaction(async (transaction) => {
      if (repeated) {
        const earlier = await issueById(transaction, workspace_id, id);
        if (earlier) return [earlier, await recall(transaction, plan, { id })];
        if (await transaction.manager.existsBy(RemovalRow, { id })) throw issueNotFound();
      }

      if (fields.assignee_type === 'squad') await holdSquad(transaction, fields.assignee_id!);
      const columns = { ...fields, id, workspace_id, creator_type: creator.type, creator_id: creator.id };
      const vouched_by = issueVouching.made({ ...fields, title: input.title }, originatorOf(caller));
      const created = await insertIssue(transaction, { ...columns, vouched_by }).catch(explainMissing);
      const { number, assignee_id } = created;
      transaction.emit('issue.created', causedBy(caller), { issue_id: id, number, assignee_id });
      const starts = !input.no_start && startsRun(undefined, fields);
      return [created, starts ? await fire(transaction, plan, created, { id }) : []];
    });
    return this.answer(issue, plan, fired);
  }

  async update(input: UpdateIssue, caller: Caller): Promise<SavedIssue> {
    const before = await this.views.find(input.issue_id, caller);
    const requested = await this.columnsOf(input, before);
    const changes: Columns = Object.fromEntries(
      Object.entries(requested).filter(([column, value]) => value !== before[column as keyof Columns]),
    );
    const after = { ...before, ...changes };
    if (changes.status) await this.assertMaySetStatus(caller, before);
    const plan = await this.planFor(caller, before, after, before.creator_id);
    if (Object.keys(changes).length === 0) return this.answer(before, plan, []);

    const runners = await this.runReads.runnersOn(caller, before.id);
    const saved = await this.store.transaction(async (transaction) => {
      if (after.assignee_type === 'squad' && isReassigned(before, after))
        await holdSquad(transaction, after.assignee_id!);
      if (changes.parent_issue_id) await this.assertNoCycle(transaction, before, changes.parent_issue_id);
      const issue = await this.apply(transaction, before, changes, caller, runners, input.base_revision);
      if (!issue) return undefined;
      const { id, status, assignee_id } = issue;
      transaction.emit('issue.updated', causedBy(caller), {
        issue_id: id,
        fields: Object.keys(changes),
        status,
        assignee_id,
      });
      const starts = !input.no_start && startsRun(before, issue);
      return {
        issue,
        prioritising: changes.priority && prioritiseTasks(transaction, issue),
        fired: starts ? await fire(transaction, plan, issue, { id: randomUUID() }) : [],
      };
    });
    if (!saved) return this.update(input, caller);
    await firstAnswer(saved.prioritising);
    return this.answer(saved.issue, plan, saved.fired);
  }

  private async answer(issue: IssueDetails, { participants, caller }: Plan, fired: FiredCall[]): Promise<SavedIssue> {
    const [view] = await this.views.show([issue], participants, caller);
    return { ...view!, trigger_outcomes: await outcomesOf(fired) };
  }

  /** Returns nothing if the status or the assignee has changed since `before`, on which the plan rests. */
  private async apply(
    transaction: Transaction,
    before: IssueRow,
    changes: Columns,
    caller: Caller,
    runners: Runners,
    base_revision?: number,
  ): Promise<IssueDetails | undefined> {
    const { manager } = transaction;
    const { id, workspace_id, status, assignee_id } = before;
    const where = { id, status, assignee_id: assignee_id ?? IsNull() };
    const locked = await manager.findOne(IssueRow, { where, lock: { mode: 'for_no_key_update' } });
    if (!locked) return undefined;
    const after = { ...locked, ...changes };
    await assertNotWithheld(transaction, locked, after, runners);
    const edit = { author_id: authorOf(caller).id, base_revision };
    const revision = await issueHistory.revise(transaction, locked, after, edit);
    const vouched_by = await issueVouching.edited(transaction, locked, after, originatorOf(caller));
    // Only a person's assignment accepts the issue. A run may have been talked into making one.
    const accepts = caller.kind === 'member' && isReassigned(locked, after) && targetOf(after) !== undefined;
    const isClosed = CLOSED_STATUSES.includes(changes.status ?? status);
    await manager
      .update(
        IssueRow,
        { id },
        {
          ...changes,
          revision,
          ...(accepts ? acceptedColumns({ ...after, vouched_by }, caller.user_id) : { vouched_by }),
          ...('description' in changes && { description_clock: () => 'clock + 1' }),
          clock: () => 'clock + 1',
          closed_at: isClosed ? () => 'coalesce(closed_at, now())' : null,
          updated_at: () => 'now()',
        },
      )
      .catch(explainMissing);
    if (accepts) await acceptComments(transaction, id, caller.user_id);
    return issueById(transaction, workspace_id, id);
  }

  private async columnsOf(input: IssueSettings & { title?: string }, before?: IssueDetails): Promise<Columns> {
    const { workspace_id, title, description, status, priority, parent_issue_id, repository_url, repository_ref } =
      input;
    const columns: Columns = { title, description, status, priority, ...requestedAssignment(input) };
    if (parent_issue_id !== undefined)
      columns.parent_issue_id = parent_issue_id ? (await this.views.find(parent_issue_id, input)).id : null;
    if (repository_url !== undefined) {
      columns.repository_id = repository_url
        ? await linkRepository(this.store, this.bus, workspace_id, repository_url)
        : null;
      // A branch of one repository means nothing in another.
      if (columns.repository_id !== before?.repository_id) columns.repository_ref = null;
    }
    if (repository_ref && !(repository_url ?? before?.repository_url))
      throw RetinueError.invalid('repository_ref', 'needs a repository_url');
    if (repository_ref !== undefined) columns.repository_ref = repository_ref || null;
    return Object.fromEntries(Object.entries(columns).filter(([, value]) => value !== undefined));
  }

  private async planFor(
    caller: Caller,
    before: IssueRow | undefined,
    after: Assignment,
    creatorId: string,
  ): Promise<Plan> {
    const target = targetOf(after);
    const plan = await this.planner.plan(caller, before?.id, target ? [target] : [], [after.assignee_id, creatorId]);
    if (isReassigned(before, after)) assertAssignable(after, plan);
    return plan;
  }

  private async assertMaySetStatus(caller: Caller, { assignee_id }: IssueRow): Promise<void> {
    if (caller.kind !== 'run' || assignee_id === caller.agent_id) return;
    const squadId = await squadLedIn(this.store, caller);
    if (squadId && squadId !== assignee_id)
      throw new RetinueError(
        'forbidden',
        "A squad's leader changes the status only of issues that are assigned to its squad.",
      );
  }

  private async assertNoCycle(
    transaction: Transaction,
    { id, workspace_id }: IssueRow,
    parentId: string,
  ): Promise<void> {
    await transaction.lock(`issue-parents.${workspace_id}`);
    if (await isAtOrAbove(transaction, id, parentId))
      throw RetinueError.invalid('parent_issue_id', 'must not be this issue, or one below it');
  }
}
