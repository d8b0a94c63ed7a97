/** Getting, listing and creating issues are measured hot paths, so their statements are prepared. */
import {
  CLOSED_STATUSES,
  DEFAULT_PAGE_SIZE,
  ISSUE_STATUSES,
  PRIORITIES,
  type IssueSort,
  type ListIssues,
  type Page,
} from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import { readFittingPage } from '../pages.queries.js';
import { textGivenToRun, type RunLimit } from '../vouching/run-reads.queries.js';
import { IssueRow } from './issue.entity.js';

/** The squad's fields are null unless the issue is assigned to one. */
export interface IssueDetails extends IssueRow {
  repository_url: string | null;
  squad_name: string | null;
  squad_avatar_url: string | null;
  squad_leader_id: string | null;
}

export type EditableColumns = Pick<
  IssueRow,
  | 'title'
  | 'description'
  | 'status'
  | 'priority'
  | 'assignee_type'
  | 'assignee_id'
  | 'parent_issue_id'
  | 'repository_id'
  | 'repository_ref'
>;

/** Each statement here first names the issues that it has `chosen`, and ends with this one, which gives `IssueDetails`. */
const DETAILS_OF_CHOSEN = `
  SELECT i.*, r.url AS repository_url, s.name AS squad_name, s.avatar_url AS squad_avatar_url, s.leader_id AS squad_leader_id
  FROM chosen i LEFT JOIN repositories r ON r.id = i.repository_id LEFT JOIN squads s ON s.id = i.assignee_id`;

export async function issueById(sql: Sql, workspaceId: string, id: string): Promise<IssueDetails | undefined> {
  const [issue] = await sql.query<IssueDetails>(
    `WITH chosen AS (SELECT * FROM issues WHERE workspace_id = $1 AND id = $2) ${DETAILS_OF_CHOSEN}`,
    [workspaceId, id],
  );
  return issue;
}

export async function issueByNumber(sql: Sql, workspaceId: string, number: number): Promise<IssueDetails | undefined> {
  const [issue] = await sql.query<IssueDetails>(
    `WITH chosen AS (SELECT * FROM issues WHERE workspace_id = $1 AND number = $2) ${DETAILS_OF_CHOSEN}`,
    [workspaceId, number],
  );
  return issue;
}

type NewIssue = Pick<IssueRow, 'id' | 'workspace_id' | 'creator_type' | 'creator_id' | 'status' | 'vouched_by'> &
  Partial<EditableColumns>;

/** Takes the workspace's next number and stores the issue under it. The number stays locked until the commit. */
export async function insertIssue(sql: Sql, issue: NewIssue): Promise<IssueDetails> {
  const [created] = await sql.query<IssueDetails>(
    `WITH counted AS (
       INSERT INTO issue_numbers AS n VALUES ($1, 1)
       ON CONFLICT (workspace_id) DO UPDATE SET last = n.last + 1 RETURNING last
     ), chosen AS (
       INSERT INTO issues (number, closed_at, id, workspace_id, creator_type, creator_id, title, description, status,
         priority, assignee_type, assignee_id, parent_issue_id, repository_id, repository_ref, vouched_by)
       SELECT last, CASE WHEN $2 THEN now() END, id, workspace_id, creator_type, creator_id, title, description, status,
         priority, assignee_type, assignee_id, parent_issue_id, repository_id, repository_ref, vouched_by
       FROM counted, json_populate_record(NULL::issues, $3) RETURNING *
     ) ${DETAILS_OF_CHOSEN}`,
    [issue.workspace_id, CLOSED_STATUSES.includes(issue.status), JSON.stringify(issue)],
  );
  return created!;
}

/** Says whether an issue is this other one, or lies above it. Only SQL can follow the parents in one read. */
export async function isAtOrAbove(sql: Sql, id: string, otherId: string): Promise<boolean> {
  const found = await sql.query(
    `WITH RECURSIVE above (id) AS (SELECT $2::uuid UNION SELECT parent_issue_id FROM issues JOIN above USING (id))
     SELECT FROM above WHERE id = $1`,
    [id, otherId],
  );
  return found.length > 0;
}

const SORT_KEYS: Record<IssueSort, string> = {
  created_at: 'number',
  number: 'number',
  updated_at: 'updated_at',
  priority: `array_position('{${PRIORITIES.join()}}'::text[], priority)`,
  status: `array_position('{${ISSUE_STATUSES.join()}}'::text[], status)`,
  title: 'lower_title',
};

/** The index of open issues has this condition in it, and Postgres would not choose that index for a parameter. */
const IS_OPEN = `status <> ALL('{${CLOSED_STATUSES.join()}}')`;

const containing = (word: string): string => `%${word.replaceAll(/[\\%_]/g, '\\$&')}%`;

/** `number` stands in for a search that was an issue's key. */
type IssueFilters = ListIssues & { number?: number };

/**
 * TypeORM writes the conditions, so that each choice of filters gets a plan that suits it. A run searches and sorts the text that
 * it is given, or its matches would spell out what is withheld.
 */
function issuesMatching(sql: Sql, filters: IssueFilters, runLimit?: RunLimit): [string, unknown[]] {
  const { workspace_id, status, priority, assignee_id, creator_id, parent_issue_id, number, open, search } = filters;
  const equal = Object.entries({ workspace_id, status, priority, assignee_id, creator_id, parent_issue_id, number });
  const text = (field: 'title' | 'description'): string => (runLimit ? textGivenToRun(field) : field);
  const issues = sql.manager
    .createQueryBuilder(IssueRow, 'issue')
    .select('*')
    .setParameters({ ...runLimit })
    .where(Object.fromEntries(equal.filter(([, value]) => value !== undefined)));
  if (open !== undefined) issues.andWhere(open ? IS_OPEN : `NOT ${IS_OPEN}`);
  if (search)
    issues.andWhere(`${text('title')} || ' ' || ${text('description')} ILIKE ALL(:words)`, {
      words: search.split(/\s+/).map(containing),
    });
  if (filters.sort === 'title') issues.addSelect(`lower(${text('title')})`, SORT_KEYS.title);
  return issues.getQueryAndParameters();
}

/** Reads a page of issues, and counts all that match at the same time. Only the page's own rows are joined. */
export async function pageOfIssues(
  sql: Sql,
  filters: IssueFilters,
  runLimit?: RunLimit,
): Promise<Page<IssueDetails> & { total: number }> {
  const { sort = 'created_at', cursor, limit = DEFAULT_PAGE_SIZE } = filters;
  const direction = filters.direction ?? (sort === 'title' || sort === 'status' ? 'asc' : 'desc');
  const order = `${SORT_KEYS[sort]} ${direction}${SORT_KEYS[sort] === 'number' ? '' : ', number DESC'}`;
  const offset = cursor === undefined ? (filters.offset ?? 0) : Number(cursor);
  const [matching, parameters] = issuesMatching(sql, filters, runLimit);
  const [page, [count]] = await Promise.all([
    readFittingPage<IssueDetails>(sql, {
      rows: `WITH chosen AS (
               ${matching} ORDER BY ${order} OFFSET $${parameters.length + 1} LIMIT $${parameters.length + 2}
             ) ${DETAILS_OF_CHOSEN}`,
      parameters: [...parameters, offset, limit + 1],
      order,
      textColumn: 'description',
      limit,
      cursorAfter: (_, shown) => offset + shown,
    }),
    sql.query<{ total: number }>(`SELECT count(*)::integer AS total FROM (${matching}) matching`, parameters),
  ]);
  return { ...page, total: count!.total };
}
