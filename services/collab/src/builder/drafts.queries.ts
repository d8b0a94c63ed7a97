import { DEFAULT_PAGE_SIZE, type Member, type Page, type PagedInWorkspace } from '@retinue/contracts';
import type { Sql } from '@retinue/store';
import type { ChatState } from '../chats/chats.queries.js';
import type { DraftRow } from '../drafts/draft.entity.js';
import { readFittingPage } from '../pages.queries.js';

export interface DraftState extends ChatState, DraftRow {
  /** This is the task of the oldest reply that is still to come. */
  pending_task_id: string | null;
}

/** Reads a person's draft with its chat and its pending reply, as they were at one moment. */
export async function findDraft(sql: Sql, { workspace_id, user_id }: Member, id: string) {
  const [draft] = await sql.query<DraftState>(
    `SELECT *, pending_task_id IS NOT NULL AS pending FROM chats c JOIN drafts USING (id) LEFT JOIN LATERAL (
       SELECT task_id AS pending_task_id FROM chat_messages
       WHERE chat_id = c.id AND status = 'pending' ORDER BY position LIMIT 1
     ) reply ON true WHERE workspace_id = $1 AND user_id = $2 AND id = $3`,
    [workspace_id, user_id, id],
  );
  return draft;
}

/** Reads a page of a person's open drafts, with the one that they wrote in last at the top. */
export function pageOfDrafts(sql: Sql, userId: string, input: PagedInWorkspace): Promise<Page<DraftState>> {
  const { workspace_id, cursor, limit = DEFAULT_PAGE_SIZE } = input;
  return readFittingPage<DraftState>(sql, {
    rows: `SELECT *, pending_task_id IS NOT NULL AS pending FROM chats c JOIN drafts USING (id) LEFT JOIN LATERAL (
             SELECT task_id AS pending_task_id FROM chat_messages
             WHERE chat_id = c.id AND status = 'pending' ORDER BY position LIMIT 1
           ) reply ON true
           WHERE workspace_id = $1 AND user_id = $2 AND NOT archived AND ($3::bigint IS NULL OR activity < $3)
           ORDER BY activity DESC LIMIT $4`,
    parameters: [workspace_id, userId, cursor, limit + 1],
    order: 'activity DESC',
    textColumn: 'draft::text',
    limit,
    cursorAfter: ({ activity }) => activity,
  });
}
