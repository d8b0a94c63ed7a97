import { allPages } from '@retinue/client';
import type { IssueRun } from '@retinue/contracts';
import type { Command } from 'commander';
import { printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import type { Session } from '../session.js';
import {
  printMessages,
  reportNewTask,
  withFollowing,
  withMessageFlags,
  type Following,
  type MessageFlags,
} from './task.js';

const COLUMNS: Columns<IssueRun> = {
  ID: ({ id }, shorten) => shorten(id),
  AGENT: ({ agent_name }) => agent_name,
  FOR: ({ originator_name }) => originator_name,
  STATUS: ({ status }) => status,
  REASON: ({ wait_reason, failure_reason }) => wait_reason ?? failure_reason,
  CREATED: ({ created_at }) => created_at,
};

const withIssue = (command: Command): Command =>
  command.option('--issue <issue>', "look for the start of its id only among this issue's tasks");

export function issueRunCommands(issue: Command, session: Session): void {
  withOutput(issue.command('runs <issue>'), 'table')
    .description("list an issue's tasks, newest first")
    .action(async (issue_id: string, options: OutputOptions) =>
      printList(await allPages((paging) => session.api.listIssueRuns({ issue_id, ...paging })), options, COLUMNS),
    );

  withIssue(withMessageFlags(issue.command('run-messages <task-id>')))
    .description("print a task's transcript")
    .action((task_id: string, flags: MessageFlags, command: Command) =>
      printMessages(session.api, task_id, flags, command),
    );

  withFollowing(issue.command('rerun <issue>'))
    .description('have the assignee start again, in a new directory and session')
    .action(async (issue_id: string, options: Following) => {
      const { api } = session;
      await reportNewTask(api, await api.rerunIssue({ issue_id, idempotency_key: options.idempotencyKey }), options);
    });

  withIssue(withOutput(issue.command('cancel-task <task-id>'), 'json'))
    .description('cancel a task and stop its processes')
    .action(async (task_id: string, options: OutputOptions) =>
      printOne(await session.api.cancelTask({ task_id }), options),
    );
}
