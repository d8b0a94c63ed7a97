import { allPages, type Client } from '@retinue/client';
import type { Task, TaskStatus } from '@retinue/contracts';
import { TASK_STATUSES } from '@retinue/contracts/task-states';
import { Option, type Command } from 'commander';
import { forPerson, seeThrough, TranscriptPrinter, watch } from '../follow.js';
import { wholeNumber } from '../input.js';
import { asJson, printable, printFirst, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import { agentId } from '../references.js';
import type { Session } from '../session.js';

export type Following = OutputOptions & { wait?: boolean; follow?: boolean; idempotencyKey?: string };
export type TaskFilters = OutputOptions & { agent?: string; status?: TaskStatus; limit: number };

const COLUMNS: Columns<Task> = {
  ID: ({ id }) => id,
  AGENT: ({ agent_id }, shorten) => shorten(agent_id),
  STATUS: ({ status }) => status,
  REASON: ({ wait_reason, failure_reason }) => wait_reason ?? failure_reason,
  CREATED: ({ created_at }) => created_at,
  PROMPT: ({ trigger_summary }) => trigger_summary,
};

export const withFollowing = (command: Command): Command =>
  withOutput(command, 'json')
    .option('--wait', 'print the task once it has ended; exit 1 unless it completed')
    .option('--follow', 'show the run as it happens; exit 1 unless it completed')
    .option('--idempotency-key <key>', 'repeating the command with this key makes no second task');

export async function reportNewTask(api: Client, task: Task, options: Following): Promise<void> {
  if (options.follow) await seeThrough(api, task.id, forPerson());
  else printOne(options.wait ? await seeThrough(api, task.id, {}) : task, options);
}

export const withTaskFilters = (command: Command): Command =>
  withOutput(command, 'table')
    .addOption(new Option('--status <status>', 'only tasks in this state').choices(TASK_STATUSES))
    .option('--limit <count>', 'at most this many', wholeNumber, 100);

export async function printTasks(api: Client, options: TaskFilters): Promise<void> {
  const filters = { status: options.status, agent_id: options.agent && (await agentId(api, options.agent)) };
  await printFirst((paging) => api.listTasks({ ...filters, ...paging }), options, COLUMNS);
}

export type MessageFlags = OutputOptions & { since?: number; follow?: boolean };

export const withMessageFlags = (command: Command): Command =>
  withOutput(command, 'json')
    .option('--since <seq>', 'only the messages after this one', wholeNumber)
    .option('--follow', 'go on until the task ends; with --output json, a message to a line');

export async function printMessages(
  api: Client,
  task_id: string,
  { since, follow, output }: MessageFlags,
  command: Command,
): Promise<void> {
  if (follow) {
    const wantsJson = output === 'json' && command.getOptionValueSource('output') === 'cli';
    await watch(
      api,
      task_id,
      wantsJson ? { since, onMessage: (message) => console.log(asJson(message)) } : forPerson(since),
    );
    return;
  }
  const messages = await allPages((paging) => api.listTaskMessages({ task_id, since, ...paging }));
  if (output === 'json') return console.log(asJson(messages, 2));
  const printer = new TranscriptPrinter();
  for (const message of messages) printer.print(message);
  printer.endLine();
}

/** A table cuts the receipt short, so each part of its policy gets a line of its own. */
function withPolicyLines(task: Task): object {
  const lines = Object.entries(task.receipt?.sandbox ?? {}).map(([name, value]) => [`sandbox.${name}`, value] as const);
  return { ...task, ...Object.fromEntries(lines) };
}

export function taskCommands(program: Command, session: Session): void {
  const task = program.command('task').description('read, follow, cancel and retry tasks');

  withTaskFilters(task.command('list'))
    .description('list tasks, newest first')
    .option('--agent <agent>', "only this agent's")
    .action((options: TaskFilters) => printTasks(session.api, options));

  withOutput(task.command('get <task-id>'), 'json')
    .description('show a task, with why it waits or what it was given')
    .action(async (task_id: string, options: OutputOptions) => {
      const found = await session.api.getTask({ task_id });
      printOne(options.output === 'table' ? withPolicyLines(found) : found, options);
    });

  task
    .command('prompt <task-id>')
    .description('print the whole prompt of a one-off run or of a turn in a chat')
    .action(async (task_id: string) => {
      const { prompt } = await session.api.getTaskPrompt({ task_id });
      if (prompt === null) throw new Error('This task was given an issue. Read that with "retinue issue get".');
      console.log(printable(prompt));
    });

  withOutput(task.command('cancel <task-id>'), 'json')
    .description('cancel a task and stop its processes')
    .action(async (task_id: string, options: OutputOptions) =>
      printOne(await session.api.cancelTask({ task_id }), options),
    );

  withFollowing(task.command('retry <task-id>'))
    .description('run an ended task again, in the same directory and session')
    .action(async (task_id: string, options: Following) => {
      const { api } = session;
      await reportNewTask(api, await api.retryTask({ task_id, idempotency_key: options.idempotencyKey }), options);
    });

  withMessageFlags(task.command('messages <task-id>'))
    .description("print a task's transcript")
    .action((task_id: string, flags: MessageFlags, command: Command) =>
      printMessages(session.api, task_id, flags, command),
    );
}
