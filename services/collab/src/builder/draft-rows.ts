import { RetinueError, type DraftFields } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import { CHAT_COLUMNS, type ChatRow } from '../chats/chat-rows.js';
import { draftIn } from './draft-block.js';
import { mergeDraft, type Choices, type DraftField } from './merge.js';

export interface DraftRow extends ChatRow {
  runtime_id: string;
  provider: string;
  placement: number;
  draft: DraftFields;
  edited: DraftField[];
  choices: Choices | null;
}

export const DRAFTS = `SELECT ${CHAT_COLUMNS}, c.activity AS position, d.runtime_id, d.provider, d.placement, d.draft, d.edited, d.choices
  FROM chats c JOIN drafts d USING (id)`;

export const draftNotFound = () => new RetinueError('draft_not_found', 'There is no such draft, or it is not yours.');

/** The transaction must hold the lock of the draft's chat, which guards the draft too. */
export async function readDraft(transaction: Sql, id: string): Promise<DraftRow> {
  const [row] = await transaction.query<DraftRow>(`${DRAFTS} WHERE id = $1`, [id]);
  if (!row) throw draftNotFound();
  return row;
}

/** The transaction must hold the lock of the draft's chat. */
export async function mergeReply(transaction: Sql, id: string, reply: string): Promise<void> {
  const proposed = draftIn(reply);
  if (!proposed) return;
  const { draft, choices, edited } = await readDraft(transaction, id);
  await transaction.query('UPDATE drafts SET draft = $2 WHERE id = $1', [
    id,
    mergeDraft(draft, proposed, choices!, edited),
  ]);
}
