import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Bus } from '@retinue/bus';
import {
  causedBy,
  CLOSED_STATUSES,
  createIssue,
  RetinueError,
  type CreateIssue,
  type IssueSettings,
  type SavedIssue,
  type UpdateIssue,
} from '@retinue/contracts';
import { claimId, Store, violates } from '@retinue/store';
import { assertRunnable, authorOf, type Caller } from '../directory.js';
import { Feed, type Writing } from '../live/feed.js';
import { linkRepository } from '../repositories/repository-links.js';
import { holdSquad, squadLedIn, squadNotFound } from '../squads/squad-rows.js';
import { isReassigned, requestedAssignment, startsRun, targetOf, type Assignment } from './assignment.js';
import { issueNotFound, issueRows, IssueViews, viewOf, type IssueRow } from './issue-views.js';
import { Triggers, type Fired, type Plan } from './triggers.js';

const EDITABLE = [
  'title',
  'description',
  'status',
  'priority',
  'assignee_type',
  'assignee_id',
  'parent_issue_id',
  'repository_id',
  'repository_ref',
] as const;
type Columns = Partial<Pick<IssueRow, (typeof EDITABLE)[number]>>;

const NEW_ISSUE = {
  description: '',
  status: 'todo',
  priority: 'none',
  assignee_type: null,
  assignee_id: null,
} as const;
const IS_CLOSED = `status = ANY('{${CLOSED_STATUSES.join()}}')`;
const NOTHING_FIRED: Fired = { outcomes: [], requests: [] };

/** What it names was deleted between the check and the write. */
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
    private readonly feed: Feed,
    private readonly views: IssueViews,
    private readonly triggers: Triggers,
  ) {}

  async create(input: CreateIssue, caller: Caller): Promise<SavedIssue> {
    const creator = authorOf(caller);
    const fields = { ...NEW_ISSUE, ...(await this.columnsOf(input)) };
    const plan = await this.planFor(caller, undefined, fields, creator.id);
    const { id, repeated } = await claimId(this.store, createIssue, input, caller);
    const [issue, fired] = await this.feed.write(caller, async (writing) => {
      if (input.idempotency_key !== undefined) await writing.lock(`issue.${id}`);
      const [made] =
        input.idempotency_key === undefined
          ? []
          : await writing.query<IssueRow>(`${issueRows('issues')} WHERE i.id = $1`, [id]);
      if (made) return [made, await this.triggers.recall(writing, plan, { id })];
      if (repeated && (await writing.query('SELECT FROM removals WHERE id = $1', [id])).length > 0)
        throw issueNotFound();

      if (fields.assignee_type === 'squad') await holdSquad(writing, fields.assignee_id!);
      const [row] = await writing
        .query<IssueRow>(
          `WITH counted AS (
             INSERT INTO issue_numbers AS n VALUES ($2, 1) ON CONFLICT (workspace_id) DO UPDATE SET last = n.last + 1 RETURNING last
           ), created AS (
             INSERT INTO issues (id, workspace_id, number, creator_type, creator_id, closed_at, ${EDITABLE.join()})
             SELECT $1, $2, last, $3, $4, CASE WHEN ${IS_CLOSED} THEN now() END, ${EDITABLE.join()}
             FROM counted, json_populate_record(NULL::issues, $5) RETURNING *
           ) ${issueRows('created')}`,
          [id, caller.workspace_id, creator.type, creator.id, JSON.stringify(fields)],
        )
        .catch(explainMissing);
      writing.emit('issue.created', causedBy(caller), {
        issue_id: id,
        number: row!.number,
        assignee_id: row!.assignee_id,
      });
      writing.note({ type: 'issue', id });
      const starts = !input.no_start && startsRun(undefined, fields);
      return [row!, starts ? await this.triggers.fire(writing, plan, row!, { id }) : NOTHING_FIRED];
    });
    return { ...viewOf(issue, plan.participants, caller), trigger_outcomes: await this.triggers.send(fired) };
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
    if (Object.keys(changes).length === 0)
      return { ...viewOf(before, plan.participants, caller), trigger_outcomes: [] };

    const saved = await this.feed.write(caller, async (writing) => {
      if (after.assignee_type === 'squad' && isReassigned(before, after)) await holdSquad(writing, after.assignee_id!);
      if (changes.parent_issue_id) await this.assertNoCycle(writing, before, changes.parent_issue_id);
      const issue = await this.apply(writing, before, changes);
      if (!issue) return undefined;
      const { id, status, assignee_id } = issue;
      writing.emit('issue.updated', causedBy(caller), {
        issue_id: id,
        fields: Object.keys(changes),
        status,
        assignee_id,
      });
      writing.note({ type: 'issue', id });
      const starts = !input.no_start && startsRun(before, issue);
      return {
        issue,
        fired: starts ? await this.triggers.fire(writing, plan, issue, { id: randomUUID() }) : NOTHING_FIRED,
      };
    });
    if (!saved) return this.update(input, caller);
    if (changes.priority) await this.triggers.prioritise(saved.issue);
    return {
      ...viewOf(saved.issue, plan.participants, caller),
      trigger_outcomes: await this.triggers.send(saved.fired),
    };
  }

  /** Returns nothing if the status or the assignee has changed since `before`, on which the plan rests. */
  private async apply(writing: Writing, before: IssueRow, changes: Columns): Promise<IssueRow | undefined> {
    const [issue] = await writing
      .query<IssueRow>(
        `WITH changed AS (
           UPDATE issues i SET clock = clock + 1, updated_at = now(),
             description_clock = CASE WHEN $2::jsonb ? 'description' THEN clock + 1 ELSE description_clock END,
             (closed_at, ${EDITABLE.join()}) = (
               SELECT CASE WHEN ${IS_CLOSED} THEN coalesce(closed_at, now()) END, ${EDITABLE.join()} FROM jsonb_populate_record(i, $2))
           WHERE id = $1 AND status = $3 AND assignee_id IS NOT DISTINCT FROM $4 RETURNING *
         ) ${issueRows('changed')}`,
        [before.id, JSON.stringify(changes), before.status, before.assignee_id],
      )
      .catch(explainMissing);
    return issue;
  }

  private async columnsOf(input: IssueSettings & { title?: string }, before?: IssueRow): Promise<Columns> {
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
    const plan = await this.triggers.plan(caller, before?.id, target ? [target] : [], [after.assignee_id, creatorId]);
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

  private async assertNoCycle(writing: Writing, { id, workspace_id }: IssueRow, parentId: string): Promise<void> {
    await writing.lock(`issue-parents.${workspace_id}`);
    const [cycle] = await writing.query(
      `WITH RECURSIVE above (id) AS (SELECT $2::uuid UNION SELECT parent_issue_id FROM issues JOIN above USING (id))
       SELECT FROM above WHERE id = $1`,
      [id, parentId],
    );
    if (cycle) throw RetinueError.invalid('parent_issue_id', 'must not be this issue, or one below it');
  }
}
