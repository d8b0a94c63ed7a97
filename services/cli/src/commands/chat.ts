import { allPages, type Client } from '@retinue/client';
import type { Chat, ChatMessage, UnappliedChange } from '@retinue/contracts';
import type { Command } from 'commander';
import { converse } from '../dialogue.js';
import { forChat, seeThrough } from '../follow.js';
import { confirm, readThreeWay, threeWay, wholeNumber, type Options } from '../input.js';
import {
  asJson,
  notice,
  printable,
  printList,
  printOne,
  withOutput,
  type Columns,
  type OutputOptions,
} from '../output.js';
import { agentId, chatId } from '../references.js';
import type { Session } from '../session.js';
import { reportNewTask, withFollowing, type Following } from './task.js';

type HistoryFlags = OutputOptions & { limit: number; before?: string; chatId?: string };

const COLUMNS: Columns<Chat> = {
  ID: ({ id }, shorten) => shorten(id),
  AGENT: ({ agent_name }) => agent_name,
  PINNED: ({ pinned }) => (pinned ? 'yes' : ''),
  UPDATED: ({ updated_at }) => updated_at,
  TITLE: ({ title }) => title,
};

/** How much of an earlier conversation is shown on returning to it. */
const RECALLED_MESSAGES = 10;

const WHY_UNAPPLIED: Record<UnappliedChange['reason'], string> = {
  edited: 'you changed it meanwhile',
  unfit: 'the draft cannot take all of it',
  unreadable: 'it was cut short or could not be read',
};

export function reportUnapplied(changes: ChatMessage['unapplied']): void {
  for (const { field, reason, text } of changes ?? [])
    notice(`The Builder's ${field ?? 'draft'} was not applied as written, since ${WHY_UNAPPLIED[reason]}:\n${text}`);
}

export async function showMessages(api: Client, chat_id: string): Promise<void> {
  const { items } = await api.listChatMessages({ chat_id, limit: RECALLED_MESSAGES });
  for (const { role, content, unapplied } of items.toReversed()) {
    if (content) console.log(printable(role === 'user' ? `> ${content}` : `${content}\n`));
    reportUnapplied(unapplied);
  }
}

async function existingChat(api: Client, agent_id: string, ref: string): Promise<string> {
  const chat = await api.getChat({ chat_id: await chatId(api, ref) });
  if (chat.agent_id !== agent_id) throw new Error(`That chat is with ${chat.agent_name}.`);
  return chat.id;
}

/** The chat is made with its first message, so that looking in leaves nothing behind. */
async function openChat({ api }: Session, agentRef: string, chatRef: string | undefined): Promise<void> {
  const { id: agent_id, name, conversation_starters } = await api.getAgent({ agent_id: await agentId(api, agentRef) });
  let chat_id = chatRef && (await existingChat(api, agent_id, chatRef));
  const starters = chat_id || !process.stdin.isTTY ? [] : conversation_starters;
  if (process.stdin.isTTY) notice(`A private chat with ${name}. Ctrl-C stops an answer, and /exit leaves.`);
  for (const [index, { label }] of starters.entries()) notice(`  /${index + 1}  ${label}`);
  if (chat_id) await showMessages(api, chat_id);

  await converse({
    async send(content) {
      chat_id ||= (await api.createChat({ agent_id })).id;
      await seeThrough(api, (await api.sendChatMessage({ chat_id, content })).task_id, forChat());
    },
    stop: async () => (chat_id ? (await api.stopChat({ chat_id })).restored : []),
    commands: Object.fromEntries(starters.map(({ prompt }, index) => [index + 1, () => prompt])),
  });
  // A person who stopped an answer has not failed.
  if (process.stdin.isTTY) process.exitCode = 0;
  if (chat_id) notice(`Go on later with: retinue chat ${agent_id} --chat-id ${chat_id}`);
}

/** A run's token lists only the tasks of its own conversation. */
async function chatToRead({ api, inRun }: Session, ref: string | undefined): Promise<string> {
  if (ref) return chatId(api, ref);
  if (!inRun) throw new Error('Name a chat of yours with --chat-id.');
  const id = (await api.listTasks({ limit: 1 })).items[0]?.chat_session_id;
  if (!id) throw new Error('This run does not serve a chat.');
  return id;
}

async function printHistory(session: Session, flags: HistoryFlags, thread?: string): Promise<void> {
  const chat_id = await chatToRead(session, flags.chatId);
  const { items, next_cursor } = await session.api.listChatMessages({
    chat_id,
    thread,
    limit: flags.limit,
    cursor: flags.before,
  });
  const messages = items.toReversed();
  if (flags.output === 'json') console.log(asJson(messages, 2));
  else
    printList(messages, flags, {
      ID: ({ id }) => id,
      ROLE: ({ role }) => role,
      STATUS: ({ status }) => status,
      CONTENT: ({ content }) => content,
    });
  if (next_cursor) notice(`There are earlier messages. See them with --before ${next_cursor}.`);
}

const withHistoryFlags = (command: Command): Command =>
  withOutput(command, 'json')
    .option('--limit <count>', 'at most this many of the latest', wholeNumber, 50)
    .option('--before <cursor>', 'only earlier ones, as the last page said')
    .option('--chat-id <chat>', 'outside a run: a chat of yours');

function managingCommands(chat: Command, session: Session): void {
  withOutput(chat.command('list'), 'table')
    .description('list your chats')
    .option('--archived', 'list the archived ones instead')
    .action(async (options: OutputOptions & { archived?: boolean }) =>
      printList(
        await allPages((paging) => session.api.listChats({ archived: options.archived, ...paging })),
        options,
        COLUMNS,
      ),
    );

  withOutput(chat.command('update <chat>'), 'json')
    .description('rename, pin or archive a chat')
    .option('--title <title>', 'its title')
    .option('--pinned', 'list it first')
    .option('--no-pinned', 'unpin it')
    .option('--archived', 'make it read-only')
    .option('--no-archived', 'restore it')
    .action(async (ref: string, { title, pinned, archived, ...options }: OutputOptions & Partial<Chat>) => {
      const { api } = session;
      printOne(await api.updateChat({ chat_id: await chatId(api, ref), title, pinned, archived }), options);
    });

  withOutput(chat.command('stop <chat>'), 'json')
    .description('stop the pending answers, and print the messages that were not begun on')
    .action(async (ref: string, options: OutputOptions) => {
      const { api } = session;
      printOne(await api.stopChat({ chat_id: await chatId(api, ref) }), options);
    });

  chat
    .command('delete <chat>')
    .description('delete a chat with its transcripts, and cancel its tasks')
    .option('--yes', 'do not ask first')
    .action(async (ref: string, { yes }: { yes?: boolean }) => {
      const { api } = session;
      const { id, title } = await api.getChat({ chat_id: await chatId(api, ref) });
      if (!yes) await confirm(`Delete the chat "${title}"?`);
      await api.deleteChat({ chat_id: id });
      notice('Deleted.');
    });
}

export function chatCommands(program: Command, session: Session): void {
  const chat = program.command('chat').description('talk with an agent in private: retinue chat <agent>');

  chat
    .command('open <agent>', { isDefault: true })
    .description('chat at the terminal; "open" can be left out')
    .option('--chat-id <chat>', 'go on with this chat')
    .action((ref: string, options: { chatId?: string }) => openChat(session, ref, options.chatId));

  withFollowing(threeWay(chat.command('send <agent>'), 'message', 'what to say'))
    .description('send one message, and print its task')
    .option('--chat-id <chat>', 'send it in this chat, and not in a new one')
    .action(async (ref: string, options: Options & Following & { chatId?: string }) => {
      const content = await readThreeWay(options, 'message');
      if (!content?.trim()) throw new Error('Give the text, with --message, --message-stdin or --message-file.');
      const { api } = session;
      const agent_id = await agentId(api, ref);
      const { idempotencyKey: idempotency_key } = options;
      const chat_id = options.chatId
        ? await existingChat(api, agent_id, options.chatId)
        : (await api.createChat({ agent_id, idempotency_key })).id;
      const { task_id } = await api.sendChatMessage({ chat_id, content, idempotency_key });
      await reportNewTask(api, await api.getTask({ task_id }), options);
    });

  withHistoryFlags(chat.command('history'))
    .description("print a chat's messages, oldest first; inside a run, those of the chat that it serves")
    .action((flags: HistoryFlags) => printHistory(session, flags));

  withHistoryFlags(chat.command('thread [message-id]'))
    .description('the same, or with an id one message and its answer')
    .action((thread: string | undefined, flags: HistoryFlags) => printHistory(session, flags, thread));

  managingCommands(chat, session);
}
