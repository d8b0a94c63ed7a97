import type { Transaction } from '@retinue/store';
import { insertComment, type NewComment } from './comments.queries.js';

/** Posts a comment of Retinue's own, which calls on nobody, and says whether it is new. */
export async function postNotice(transaction: Transaction, notice: Omit<NewComment, 'author'>): Promise<boolean> {
  const added = await insertComment(transaction, { ...notice, author: { type: 'system', id: null } });
  if (!added) return false;
  const { id: comment_id, issue_id, workspace_id } = added;
  transaction.emit('comment.notice_posted', { workspace_id }, { comment_id, issue_id });
  return true;
}
