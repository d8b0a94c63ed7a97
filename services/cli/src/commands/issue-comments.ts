import { allPages } from '@retinue/client';
import type { IssueComment, PostedComment } from '@retinue/contracts';
import { TRIGGER_STATUSES } from '@retinue/contracts/issue-states';
import { WAIT_REASONS } from '@retinue/contracts/task-states';
import { Option, type Command } from 'commander';
import { Bases, withBase, type BaseFlags } from '../bases.js';
import { localThreeWay, readLocalProse, wholeNumber, type Options } from '../input.js';
import { notice, printList, printOne, withOutput, type Columns, type OutputOptions } from '../output.js';
import { commentId } from '../references.js';
import type { Session } from '../session.js';
import { revisionCommands } from './revisions.js';

type ListFlags = OutputOptions & {
  since?: string;
  thread?: string;
  tail?: number;
  recent?: number;
  rootsOnly?: boolean;
};

const COLUMNS: Columns<IssueComment> = {
  ID: ({ id }) => id,
  PARENT: ({ parent_id }, shorten) => parent_id && shorten(parent_id),
  AUTHOR: ({ author_name }) => author_name,
  CREATED: ({ created_at }) => created_at,
  CONTENT: ({ content, deleted }) => (deleted ? '(deleted)' : content),
};

export function reportTriggers({ trigger_outcomes }: Pick<PostedComment, 'trigger_outcomes'>): void {
  for (const { target_type, target_id, target_name, status, wait_reason, task_id } of trigger_outcomes) {
    const name = target_name ?? `The ${target_type} ${target_id}`;
    const wait = wait_reason && wait_reason !== 'conversation_busy' ? ` It waits: ${WAIT_REASONS[wait_reason]}.` : '';
    notice(`${name} ${TRIGGER_STATUSES[status]}${task_id ? `: ${task_id}` : ''}.${wait}`);
  }
}

async function readContent(flags: Options): Promise<string> {
  const content = await readLocalProse(flags, 'content');
  if (content === undefined) throw new Error('Give the text, with --content, --content-stdin or --content-file.');
  return content;
}

async function printComments({ api }: Session, bases: Bases, issue_id: string, flags: ListFlags): Promise<void> {
  const { since, tail, recent, rootsOnly: roots_only } = flags;
  if (tail !== undefined && !flags.thread) throw new Error('--tail needs --thread.');
  const thread = flags.thread && (await commentId(api, issue_id, flags.thread));
  const filters = { issue_id, since, thread, recent, roots_only, newest_first: tail !== undefined };
  const comments = await allPages((paging) => api.listComments({ ...filters, ...paging }), tail);
  for (const comment of comments) if (comment.can_edit) bases.shown(comment);
  printList(filters.newest_first ? comments.toReversed() : comments, flags, COLUMNS);
}

export function commentCommands(issue: Command, session: Session): void {
  const comment = issue.command('comment').description("read and write an issue's comments");
  const bases = new Bases(session);

  withOutput(localThreeWay(comment.command('add <issue>'), 'content', 'in Markdown'), 'json')
    .description('comment; this starts the agents mentioned, or else the one replied to or the assignee')
    .option('--parent <comment-id>', 'the comment to reply to')
    .option('--idempotency-key <key>', 'repeating the command with this key makes no second comment')
    .action(async (issue_id: string, flags: Options & OutputOptions & { parent?: string; idempotencyKey?: string }) => {
      const { api } = session;
      const content = await readContent(flags);
      const parent_id = flags.parent ? await commentId(api, issue_id, flags.parent) : undefined;
      const posted = await api.addComment({ issue_id, content, parent_id, idempotency_key: flags.idempotencyKey });
      printOne(posted, flags);
      reportTriggers(posted);
    });

  withOutput(comment.command('list <issue>'), 'table')
    .description('list comments, oldest first; --output json has their whole text')
    .option('--since <time>', 'only those written after this RFC 3339 time')
    .addOption(new Option('--thread <comment-id>', 'only the thread that this comment is in').conflicts('recent'))
    .option('--tail <count>', 'with --thread, only its last comments', wholeNumber)
    .option('--recent <count>', 'only the threads that were written in last', wholeNumber)
    .option('--roots-only', 'leave out replies')
    .action((issue_id: string, flags: ListFlags) => printComments(session, bases, issue_id, flags));

  withOutput(localThreeWay(withBase(comment.command('update <comment-id>')), 'content', 'in Markdown'), 'json')
    .description('change a comment of yours; this starts nobody')
    .action(async (comment_id: string, flags: BaseFlags & OutputOptions) => {
      const { api } = session;
      const content = await readContent(flags);
      const { id } = await api.getComment({ comment_id });
      const send = (base_revision?: number) => api.updateComment({ comment_id, content, base_revision });
      printOne(await bases.edit({ id, texts: { content }, flags, send }), flags);
    });

  withOutput(comment.command('delete <comment-id>'), 'json')
    .description('delete a comment; its replies stay')
    .action(async (comment_id: string, options: OutputOptions) =>
      printOne(await session.api.deleteComment({ comment_id }), options),
    );

  revisionCommands(comment, session, {
    noun: 'comment-id',
    holds: 'a comment of yours',
    find: (_, comment_id) => ({ comment_id }),
    operations: (api) => [api.listCommentRevisions, api.diffCommentRevisions, api.rollBackComment],
  });
}
