import { Injectable } from '@nestjs/common';
import { isAdmin, RetinueError, type Issue, type IssuePage, type ListIssues } from '@retinue/contracts';
import { Store } from '@retinue/store';
import { isUUID } from 'class-validator';
import { authorOf, Directory, type Caller, type Participants } from '../directory.js';
import { RunReads } from '../vouching/run-reads.js';
import { issuesAsGiven } from './issue-vouching.js';
import { issueById, issueByNumber, pageOfIssues, type IssueDetails } from './issues.queries.js';

export const issueNotFound = () => new RetinueError('issue_not_found', 'This workspace has no such issue.');

function splitKey(text: string): { prefix: string; number: number } | undefined {
  const [, prefix, digits] = /^([a-z0-9]{1,10})-(\d{1,9})$/i.exec(text) ?? [];
  return prefix ? { prefix: prefix.toUpperCase(), number: Number(digits) } : undefined;
}

function viewOf(issue: IssueDetails, participants: Participants, caller: Caller): Issue {
  const { assignee_id, creator_id } = issue;
  return {
    ...issue,
    identifier: participants.keyOf(issue),
    assignee_name: assignee_id && (issue.squad_name ?? participants.nameOf(assignee_id)),
    assignee_avatar_url: assignee_id && (issue.squad_avatar_url ?? participants.avatarOf(assignee_id)),
    creator_name: participants.nameOf(creator_id),
    repository_ref: issue.repository_url && issue.repository_ref,
    can_delete: caller.kind === 'member' && (authorOf(caller).id === creator_id || isAdmin(caller)),
  };
}

@Injectable()
export class IssueViews {
  constructor(
    private readonly store: Store,
    private readonly directory: Directory,
    private readonly runReads: RunReads,
  ) {}

  /** Finds an issue by its id or its key. */
  async find(ref: string, { workspace_id }: { workspace_id: string }): Promise<IssueDetails> {
    const key = splitKey(ref);
    if (!key && !isUUID(ref, 'loose')) throw issueNotFound();
    const [issue, participants] = await Promise.all([
      key ? issueByNumber(this.store, workspace_id, key.number) : issueById(this.store, workspace_id, ref),
      key && this.directory.lookUp({ workspace_id }),
    ]);
    if (!issue || participants?.workspace.issue_prefix !== key?.prefix) throw issueNotFound();
    return issue;
  }

  async describe(issues: IssueDetails[], caller: Caller): Promise<Issue[]> {
    const participants = await this.directory.lookUp(
      caller,
      issues.flatMap(({ assignee_id, creator_id }) => [assignee_id, creator_id]),
    );
    return this.show(issues, participants, caller);
  }

  /** Every issue in a reply comes from here, so that a run reads no more than its prompt would hold. */
  async show(issues: IssueDetails[], participants: Participants, caller: Caller): Promise<Issue[]> {
    const { runners, limited } = await this.runReads.limitsOn(
      caller,
      issues.map(({ id }) => id),
    );
    const given = await issuesAsGiven(
      this.store,
      issues.filter(({ id }) => limited.includes(id)),
      runners,
    );
    return issues.map((issue) => viewOf(given.find(({ id }) => id === issue.id) ?? issue, participants, caller));
  }

  async list(input: ListIssues, caller: Caller): Promise<IssuePage> {
    const { workspace_id, search } = input;
    const key = search ? splitKey(search) : undefined;
    const isKey = key && (await this.directory.lookUp({ workspace_id })).workspace.issue_prefix === key.prefix;
    const filters = isKey ? { ...input, search: undefined, number: key.number } : input;
    const page = await pageOfIssues(this.store, filters, await this.runReads.limitOf(caller));
    return { ...page, items: await this.describe(page.items, caller) };
  }
}
