import { RetinueError, type Issue, type Runners } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import { RepositoryLinkRow } from '../repositories/repository-link.entity.js';
import { SupersededIssueFieldRow } from '../vouching/superseded.entity.js';
import { Vouching } from '../vouching/vouching.js';
import type { IssueRow } from './issue.entity.js';

const TITLE_WITHHELD = '(its title waits to be accepted)';

type Steering = Pick<IssueRow, 'title' | 'description'> &
  Partial<Pick<IssueRow, 'parent_issue_id' | 'repository_id' | 'repository_ref'>>;

/** A branch steers a run as surely as words do, through the instructions and hooks that it holds. */
export const issueVouching = new Vouching(SupersededIssueFieldRow, (issue: Steering) => ({
  title: issue.title,
  description: issue.description,
  parent_issue_id: issue.parent_issue_id ?? null,
  repository: issue.repository_id ? { id: issue.repository_id, ref: issue.repository_ref ?? null } : null,
}));

/** Returns the columns that a person's accepting changes. A run that has seen the issue is then told its description again. */
export function acceptedColumns(issue: IssueRow, personId: string, fields?: string[]) {
  const vouched_by = issueVouching.accepted(issue, personId, fields);
  const isNew = vouched_by.description?.length !== issue.vouched_by.description?.length;
  return { vouched_by, clock: issue.clock + 1, ...(isNew && { description_clock: issue.clock + 1 }) };
}

/** A run that changed a withheld field would replace an edit that it has not seen, or vouch for the part that it left alone. */
export async function assertNotWithheld(sql: Sql, before: IssueRow, after: IssueRow, runners: Runners): Promise<void> {
  const [given] = await issueVouching.givenOf(sql, [before], runners);
  const unseen = issueVouching.changedFields(before, after).filter((field) => given!.withheld.includes(field));
  if (unseen.length > 0)
    throw new RetinueError(
      'forbidden',
      `You cannot change this issue's ${unseen.join(', ')} until someone who may run you accepts the edit that waits there. Nothing was saved.`,
    );
}

/** Returns the issues as they are given to an agent with these runners. */
export async function issuesAsGiven<Row extends IssueRow & Pick<Issue, 'repository_url'>>(
  sql: Sql,
  issues: Row[],
  runners: Runners,
): Promise<(Row & { withheld: string[] })[]> {
  const given = await issueVouching.givenOf(sql, issues, runners);
  const urlOf = async (id: string) => (await sql.manager.findOneBy(RepositoryLinkRow, { id }))?.url ?? null;
  return Promise.all(
    issues.map(async (issue, index) => {
      const { fields, withheld } = given[index]!;
      const { title = TITLE_WITHHELD, description = '', parent_issue_id = null, repository } = fields;
      const checkout = withheld.includes('repository') && {
        repository_url: repository ? await urlOf(repository.id) : null,
        repository_ref: repository?.ref ?? null,
      };
      return { ...issue, title, description, parent_issue_id, ...checkout, withheld };
    }),
  );
}
