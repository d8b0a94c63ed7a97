import type { Transaction } from '@retinue/store';
import type { ChatRow } from './chat.entity.js';

/** The event is not audited, because admins read the audit log and only its person may know of a chat. */
export function emitChatChanged(
  transaction: Transaction,
  { id, workspace_id, agent_id, user_id }: Pick<ChatRow, 'id' | 'workspace_id' | 'agent_id' | 'user_id'>,
): void {
  transaction.emit('chat.changed', { workspace_id }, { chat_id: id, user_id, is_draft: !agent_id });
}
