import { Injectable } from '@nestjs/common';
import {
  CLOSED_STATUSES,
  DEFAULT_PAGE_SIZE,
  isAdmin,
  ISSUE_STATUSES,
  PRIORITIES,
  RetinueError,
  type Issue,
  type IssuePage,
  type IssueSort,
  type ListIssues,
} from '@retinue/contracts';
import { conditionsOf, Store } from '@retinue/store';
import { isUUID } from 'class-validator';
import { authorOf, Directory, type Caller, type Participants } from '../directory.js';
import { fitting, toFittingPage, type Sized } from '../pages.js';

export type IssueRow = Omit<
  Issue,
  'identifier' | 'assignee_name' | 'assignee_avatar_url' | 'creator_name' | 'can_delete'
> & {
  repository_id: string | null;
  restarts: Record<string, string>;
  /** This is the name of the squad that the issue is assigned to. */
  squad_name: string | null;
  squad_avatar_url: string | null;
  squad_leader_id: string | null;
};

/** SQL: `IssueRow`s, from a table or a CTE of issues. */
export const issueRows = (source: string): string => `
  SELECT i.*, r.url AS repository_url, s.name AS squad_name, s.avatar_url AS squad_avatar_url, s.leader_id AS squad_leader_id
  FROM ${source} i LEFT JOIN repositories r ON r.id = i.repository_id LEFT JOIN squads s ON s.id = i.assignee_id`;

export const issueNotFound = () => new RetinueError('issue_not_found', 'This workspace has no such issue.');

const rankIn = (values: readonly string[], column: string): string =>
  `array_position('{${values.join()}}'::text[], ${column})`;

const SORT_KEYS: Record<IssueSort, string> = {
  created_at: 'number',
  number: 'number',
  updated_at: 'updated_at',
  priority: rankIn(PRIORITIES, 'priority'),
  status: rankIn(ISSUE_STATUSES, 'status'),
  title: 'lower(title)',
};

function splitKey(text: string): { prefix: string; number: number } | undefined {
  const [, prefix, digits] = /^([a-z0-9]{1,10})-(\d{1,9})$/i.exec(text) ?? [];
  return prefix ? { prefix: prefix.toUpperCase(), number: Number(digits) } : undefined;
}

const containing = (word: string): string => `%${word.replaceAll(/[\\%_]/g, '\\$&')}%`;

export function viewOf(issue: IssueRow, participants: Participants, caller: Caller): Issue {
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
  ) {}

  /** Finds an issue by its id or its key. */
  async find(ref: string, { workspace_id }: { workspace_id: string }): Promise<IssueRow> {
    const key = splitKey(ref);
    if (!key && !isUUID(ref, 'loose')) throw issueNotFound();
    const [[issue], participants] = await Promise.all([
      this.store.query<IssueRow>(
        `${issueRows('issues')} WHERE i.workspace_id = $1 AND i.${key ? 'number' : 'id'} = $2`,
        [workspace_id, key?.number ?? ref],
      ),
      key && this.directory.lookUp({ workspace_id }),
    ]);
    if (!issue || participants?.workspace.issue_prefix !== key?.prefix) throw issueNotFound();
    return issue;
  }

  async describe(issues: IssueRow[], caller: Caller): Promise<Issue[]> {
    const participants = await this.directory.lookUp(
      caller,
      issues.flatMap(({ assignee_id, creator_id }) => [assignee_id, creator_id]),
    );
    return issues.map((issue) => viewOf(issue, participants, caller));
  }

  async list(input: ListIssues, caller: Caller): Promise<IssuePage> {
    const { sort = 'created_at', cursor, limit = DEFAULT_PAGE_SIZE } = input;
    const direction = input.direction ?? (sort === 'title' || sort === 'status' ? 'asc' : 'desc');
    const order = `${SORT_KEYS[sort]} ${direction}${SORT_KEYS[sort] === 'number' ? '' : ', number DESC'}`;
    const offset = cursor === undefined ? (input.offset ?? 0) : Number(cursor);
    const parameters: unknown[] = [input.workspace_id];
    const matching = `FROM issues WHERE workspace_id = $1 ${conditionsOf(await this.filtersOf(input), parameters)}`;
    const page = `(SELECT * ${matching} ORDER BY ${order} OFFSET $${parameters.length + 1} LIMIT $${parameters.length + 2})`;
    const [rows, [count]] = await Promise.all([
      this.store.query<IssueRow & Sized>(fitting(issueRows(page), 'description', order), [
        ...parameters,
        offset,
        limit + 1,
      ]),
      this.store.query<{ total: number }>(`SELECT count(*)::integer AS total ${matching}`, parameters),
    ]);
    const { items, next_cursor } = toFittingPage(rows, limit, (_, shown) => offset + shown);
    return { items: await this.describe(items, caller), next_cursor, total: count!.total };
  }

  private async filtersOf({ workspace_id, search, ...input }: ListIssues): Promise<Record<string, unknown>> {
    const key = search ? splitKey(search) : undefined;
    const isKey = key && (await this.directory.lookUp({ workspace_id })).workspace.issue_prefix === key.prefix;
    return {
      'status = ?': input.status,
      // An index has the first condition in it, and a parameter cannot choose that index.
      [`${input.open ? '' : 'NOT'} status <> ALL('{${CLOSED_STATUSES.join()}}') AND ?`]:
        input.open === undefined ? undefined : true,
      'priority = ?': input.priority,
      'assignee_id = ?': input.assignee_id,
      'creator_id = ?': input.creator_id,
      'parent_issue_id = ?': input.parent_issue_id,
      'number = ?': isKey ? key.number : undefined,
      [`title || ' ' || description ILIKE ALL(?)`]: search && !isKey ? search.split(/\s+/).map(containing) : undefined,
    };
  }
}
