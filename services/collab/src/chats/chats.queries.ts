import { DEFAULT_PAGE_SIZE, type ListChatMessages, type ListChats, type Page } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import { readFittingPage } from '../pages.queries.js';
import { ChatMessageRow, type ChatRow } from './chat.entity.js';

export interface ChatState extends ChatRow {
  /** An answer is still to come. */
  pending: boolean;
}

/** Every call about a chat begins with this read. */
export async function findChat(sql: Sql, workspaceId: string, id: string): Promise<ChatState | undefined> {
  const [chat] = await sql.query<ChatState>(
    `SELECT c.*, EXISTS (SELECT FROM chat_messages WHERE chat_id = c.id AND status = 'pending') AS pending
     FROM chats c WHERE workspace_id = $1 AND id = $2`,
    [workspaceId, id],
  );
  return chat;
}

/** Reads a person's next chats with agents. One number puts the pinned ones first, orders the rest, and is the cursor. */
export function nextChats(sql: Sql, userId: string, filters: ListChats, limit: number) {
  const { workspace_id, archived = false, agent_id, cursor } = filters;
  return sql.query<ChatState & { position: string }>(
    `SELECT c.*, (SELECT count(*) > 0 FROM chat_messages WHERE chat_id = c.id AND status = 'pending') AS pending
     FROM (SELECT *, activity + CASE WHEN pinned THEN 100000000000000 ELSE 0 END AS position FROM chats) c
     WHERE workspace_id = $1 AND user_id = $2 AND archived = $3 AND agent_id IS NOT NULL
       AND ($4::uuid IS NULL OR agent_id = $4) AND ($5::bigint IS NULL OR position < $5)
     ORDER BY position DESC LIMIT $6`,
    [workspace_id, userId, archived, agent_id, cursor, limit],
  );
}

/** Reads a page of a chat's messages, newest first. */
export function pageOfMessages(sql: Sql, input: ListChatMessages): Promise<Page<ChatMessageRow>> {
  const { chat_id, thread, cursor, limit = DEFAULT_PAGE_SIZE } = input;
  const messages = sql.manager.createQueryBuilder(ChatMessageRow, 'message').select('*').where({ chat_id });
  if (thread) messages.andWhere('turn_id = (SELECT turn_id FROM chat_messages WHERE id = :thread)', { thread });
  if (cursor !== undefined) messages.andWhere('position < :cursor', { cursor });

  const [matching, parameters] = messages.getQueryAndParameters();
  return readFittingPage<ChatMessageRow>(sql, {
    rows: `${matching} ORDER BY position DESC LIMIT $${parameters.length + 1}`,
    parameters: [...(parameters as unknown[]), limit + 1],
    order: 'position DESC',
    textColumn: 'content',
    limit,
    cursorAfter: ({ position }) => position,
  });
}

// The statements below lie between a message and its run, or between a run and its answer, where a person is waiting.

/** Locks a chat, moves it to the top of its list, and gives it this title if it has none. */
export async function touchChat(sql: Sql, id: string, title: string): Promise<ChatRow | undefined> {
  const [chat] = await sql.query<ChatRow>(
    `UPDATE chats SET activity = nextval('chat_activity'), updated_at = now(), title = coalesce(nullif(title, ''), $2)
     WHERE id = $1 RETURNING *`,
    [id, title],
  );
  return chat;
}

/** Finds a message that was sent before. Its id is null if its turn is there but the message was taken back. */
export async function findSentMessage(sql: Sql, turnId: string, id: string) {
  const [message] = await sql.query<ChatMessageRow | { id: null }>(
    'SELECT m.* FROM turns t LEFT JOIN chat_messages m ON m.id = $2 WHERE t.id = $1',
    [turnId, id],
  );
  return message;
}

interface Exchange extends Pick<ChatMessageRow, 'id' | 'chat_id' | 'turn_id' | 'content'> {
  answer_id: string;
  agent_id: string;
  user_id: string;
}

/** Stores a turn with its message and its pending answer, and returns the message. The turn begins a chain of its own. */
export async function insertExchange(sql: Sql, exchange: Exchange): Promise<ChatMessageRow> {
  const { id, answer_id, chat_id, turn_id, content, agent_id, user_id } = exchange;
  const [message] = await sql.query<ChatMessageRow>(
    `WITH turn AS (
       INSERT INTO turns (id, chat_id, conversation_id, agent_id, originator_id, chain_id, links, size, open)
       VALUES ($4, $3, $3, $6, $7, $4, 0, 0, false)
     )
     INSERT INTO chat_messages (id, chat_id, turn_id, task_id, role, content, status)
     VALUES ($1, $3, $4, $4, 'user', $5, 'completed'), ($2, $3, $4, $4, 'assistant', '', 'pending') RETURNING *`,
    [id, answer_id, chat_id, turn_id, content, agent_id, user_id],
  );
  return message!;
}

/**
 * Stores a turn's answer, and says whether that changed it. A task's end is final, so a read that was made before the
 * end does not undo it. A retry that fails does not take a completed answer away.
 */
export async function storeAnswer(
  sql: Sql,
  {
    turn_id,
    task_id,
    status,
    content,
    error,
  }: Pick<ChatMessageRow, 'turn_id' | 'task_id' | 'status' | 'content' | 'error'>,
): Promise<boolean> {
  const changed = await sql.query(
    `UPDATE chat_messages SET task_id = $2, status = $3, content = $4, error = $5, updated_at = now()
     WHERE turn_id = $1 AND role = 'assistant' AND (task_id <> $2 OR status = 'pending' AND $3 <> 'pending')
       AND (status <> 'completed' OR $3 = 'completed') RETURNING 1`,
    [turn_id, task_id, status, content, error],
  );
  return changed.length > 0;
}

/** Deletes the messages of these turns and returns the person's words in order. Of two calls that race, one gets them. */
export async function takeBackMessages(sql: Sql, turnIds: string[]): Promise<string[]> {
  const messages = await sql.query<{ content: string }>(
    `WITH gone AS (DELETE FROM chat_messages WHERE turn_id = ANY($1) RETURNING *)
     SELECT content FROM gone WHERE role = 'user' ORDER BY position`,
    [turnIds],
  );
  return messages.map(({ content }) => content);
}
