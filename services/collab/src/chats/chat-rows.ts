import { RetinueError, type ChangeNote } from '@retinue/contracts';

export interface ChatRow {
  id: string;
  workspace_id: string;
  user_id: string;
  /** The chat of a draft has no agent. */
  agent_id: string | null;
  title: string;
  pinned: boolean;
  archived: boolean;
  /** The task of the oldest answer that is still to come. */
  pending_task_id: string | null;
  created_at: string;
  updated_at: string;
}

/** SQL: the `ChatRow` of the chat `c`. */
export const CHAT_COLUMNS = `c.*, (
  SELECT task_id FROM chat_messages WHERE chat_id = c.id AND status = 'pending' ORDER BY position LIMIT 1) AS pending_task_id`;

export const chatNotFound = () => new RetinueError('chat_not_found', 'There is no such chat, or it is not yours.');
export const chatArchived = () => new RetinueError('chat_archived', 'This chat is archived, and can only be read.');

/** Only its person hears of it. A chat leaves no event either, since admins read those. */
export const chatChanged = ({ id, agent_id, user_id }: Pick<ChatRow, 'id' | 'agent_id' | 'user_id'>): ChangeNote => ({
  type: agent_id ? 'chat' : 'draft',
  id,
  readers: [user_id],
});
