import { allPages } from '@retinue/client';
import type { Issue, IssueSettings, IssueSort, IssueStatus, Priority, SavedIssue } from '@retinue/contracts';
import { ISSUE_SORTS, ISSUE_STATUSES } from '@retinue/contracts/issue-states';
import { PRIORITIES } from '@retinue/contracts/task-states';
import { Argument, Option, type Command } from 'commander';
import { findAssignee } from '../assignees.js';
import { Bases, withBase, type BaseFlags } from '../bases.js';
import { confirm, localThreeWay, readLocalProse, wholeNumber, type Options } from '../input.js';
import {
  asJson,
  notice,
  printList,
  printOne,
  printRow,
  withOutput,
  type Columns,
  type OutputOptions,
} from '../output.js';
import type { Session } from '../session.js';
import { commentCommands, reportTriggers } from './issue-comments.js';
import { issueRunCommands } from './issue-runs.js';
import { waitingTextCommands } from './issue-waiting.js';
import { revisionCommands } from './revisions.js';

type AssigneeFlags = { assignee?: string; assigneeId?: string };
type Starting = OutputOptions & { start: boolean };
type IssueFlags = Options &
  Starting &
  AssigneeFlags & {
    title?: string;
    status?: IssueStatus;
    priority?: Priority;
    parent?: string;
    repo?: string;
    ref?: string;
  };
type ListFlags = OutputOptions &
  AssigneeFlags & {
    status?: IssueStatus;
    priority?: Priority;
    search?: string;
    limit: number;
    offset: number;
    sort?: IssueSort;
    direction?: 'asc' | 'desc';
  };

const COLUMNS: Columns<Issue> = {
  KEY: ({ identifier }) => identifier,
  STATUS: ({ status }) => status,
  PRIORITY: ({ priority }) => priority,
  ASSIGNEE: ({ assignee_name }) => assignee_name,
  TITLE: ({ title }) => title,
};

const withNoStart = (command: Command): Command =>
  command.option('--no-start', 'make the change without starting a run');

const withIssueFields = (command: Command): Command =>
  command
    .addOption(new Option('--status <status>', 'its status').choices(ISSUE_STATUSES))
    .addOption(new Option('--priority <priority>', 'its priority').choices(PRIORITIES))
    .addOption(new Option('--assignee <name>', 'a member, an agent or a squad').conflicts('assigneeId'))
    .option('--assignee-id <id>', 'the same, by id');

const withIssueFlags = (command: Command): Command =>
  withOutput(withNoStart(withIssueFields(localThreeWay(command, 'description', 'in Markdown'))), 'json')
    .option('--parent <issue>', 'the issue that it is part of; "" for none')
    .option('--repo <url>', 'a workspace repository, checked out before the tool starts; "" for none')
    .option('--ref <ref>', 'a branch, tag or commit of it; "" for the repository\'s default');

async function readAssignee(
  session: Session,
  ref: string | undefined,
): Promise<Pick<IssueSettings, 'assignee_type' | 'assignee_id'>> {
  if (ref === undefined) return {};
  if (ref === '') return { assignee_type: 'none' };
  const { type, id } = await findAssignee(session, ref);
  return { assignee_type: type, assignee_id: id };
}

const readIssueFlags = async (session: Session, flags: IssueFlags) => ({
  description: await readLocalProse(flags, 'description'),
  status: flags.status,
  priority: flags.priority,
  parent_issue_id: flags.parent,
  repository_url: flags.repo,
  repository_ref: flags.ref,
  no_start: !flags.start,
  ...(await readAssignee(session, flags.assignee ?? flags.assigneeId)),
});

function printSaved(issue: SavedIssue, options: OutputOptions): void {
  printRow<Issue>(issue, options, COLUMNS);
  reportTriggers(issue);
}

async function printIssues(session: Session, flags: ListFlags): Promise<void> {
  const { status, priority, search, sort, direction, limit, offset } = flags;
  const { assignee_id } = await readAssignee(session, flags.assignee ?? flags.assigneeId);
  let total = 0;
  const issues = await allPages(async (paging) => {
    const page = await session.api.listIssues({
      status,
      priority,
      assignee_id,
      search,
      sort,
      direction,
      offset,
      ...paging,
    });
    total = page.total;
    return page;
  }, limit);
  const has_more = offset + issues.length < total;
  if (flags.output === 'json') return console.log(asJson({ issues, total, limit, offset, has_more }, 2));
  printList(issues, flags, COLUMNS);
  if (has_more) notice(`There are ${total} in all. See the next with --offset ${offset + issues.length}.`);
}

export function issueCommands(program: Command, session: Session): void {
  const issue = program.command('issue').description('give agents work on issues, and read the results');
  const bases = new Bases(session);

  withIssueFlags(issue.command('create'))
    .description('create an issue; an agent or squad as assignee starts on it')
    .requiredOption('--title <title>', 'its title')
    .option('--idempotency-key <key>', 'repeating the command with this key makes no second issue')
    .action(async (flags: IssueFlags & { title: string; idempotencyKey?: string }) => {
      const fields = {
        ...(await readIssueFlags(session, flags)),
        title: flags.title,
        idempotency_key: flags.idempotencyKey,
      };
      printSaved(await session.api.createIssue(fields), flags);
    });

  withBase(withIssueFlags(issue.command('update <issue>')))
    .description('change an issue, named by its key or id')
    .option('--title <title>', 'its title')
    .action(async (issue_id: string, flags: IssueFlags & BaseFlags) => {
      const { api } = session;
      const changes = { ...(await readIssueFlags(session, flags)), title: flags.title };
      const { title, description } = changes;
      const send = (base_revision?: number) => api.updateIssue({ ...changes, issue_id, base_revision });
      if (title === undefined && description === undefined) return printSaved(await send(), flags);
      const { id } = await api.getIssue({ issue_id });
      printSaved(await bases.edit({ id, texts: { title, description }, flags, send }), flags);
    });

  withOutput(issue.command('get <issue>'), 'json')
    .description('show an issue')
    .action(async (issue_id: string, options: OutputOptions) =>
      printOne(bases.shown(await session.api.getIssue({ issue_id })), options),
    );

  withOutput(withIssueFields(issue.command('list')), 'table')
    .description('list issues, newest first')
    .option('--search <words>', 'only those whose title or description holds these')
    .option('--limit <count>', 'at most this many', wholeNumber, 50)
    .option('--offset <count>', 'pass over this many', wholeNumber, 0)
    .addOption(new Option('--sort <field>', 'created_at by default').choices(ISSUE_SORTS))
    .addOption(
      new Option('--direction <direction>', 'asc for title and status, and otherwise desc').choices(['asc', 'desc']),
    )
    .action((flags: ListFlags) => printIssues(session, flags));

  withOutput(withNoStart(issue.command('assign <issue>')), 'json')
    .description('assign an issue; an agent or squad starts on it')
    .addOption(new Option('--to <name>', 'a member, an agent or a squad').conflicts(['toId', 'unassign']))
    .addOption(new Option('--to-id <id>', 'the same, by id').conflicts('unassign'))
    .option('--unassign', 'assign it to nobody')
    .action(async (issue_id: string, flags: Starting & { to?: string; toId?: string; unassign?: boolean }) => {
      const ref = flags.to ?? flags.toId;
      if (!ref && !flags.unassign) throw new Error('Give --to, --to-id or --unassign.');
      printSaved(
        await session.api.updateIssue({
          issue_id,
          no_start: !flags.start,
          ...(await readAssignee(session, ref ?? '')),
        }),
        flags,
      );
    });

  withOutput(withNoStart(issue.command('status <issue>')), 'table')
    .addArgument(new Argument('<status>').choices(ISSUE_STATUSES))
    .description("set an issue's status; leaving backlog starts its assignee")
    .action(async (issue_id: string, status: IssueStatus, flags: Starting) =>
      printSaved(await session.api.updateIssue({ issue_id, status, no_start: !flags.start }), flags),
    );

  issue
    .command('delete <issue>')
    .description('delete an issue and its comments, and cancel its tasks')
    .option('--yes', 'do not ask first')
    .action(async (ref: string, { yes }: { yes?: boolean }) => {
      const { api } = session;
      const { id, identifier, title } = await api.getIssue({ issue_id: ref });
      if (!yes) await confirm(`Delete ${identifier}, "${title}", and its comments?`);
      await api.deleteIssue({ issue_id: id });
      notice(`Deleted ${identifier}.`);
    });

  withOutput(issue.command('assignees'), 'table')
    .description('list whom you can assign and mention; --output json has the mentions')
    .action(async (options: OutputOptions) =>
      printList((await session.api.listAssignees()).items, options, {
        TYPE: ({ type }) => type,
        NAME: ({ name }) => name,
        ID: ({ id }) => id,
        'WOULD WAIT FOR': ({ wait_reason }) => wait_reason,
      }),
    );

  revisionCommands(issue, session, {
    noun: 'issue',
    holds: 'its title and description',
    find: (_, issue_id) => ({ issue_id }),
    operations: (api) => [api.listIssueRevisions, api.diffIssueRevisions, api.rollBackIssue],
  });
  commentCommands(issue, session);
  issueRunCommands(issue, session);
  waitingTextCommands(issue, session);
}
