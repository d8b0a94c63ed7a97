import { IdempotencyKey, InWorkspace, PagedInWorkspace, pageOf } from '../common.js';
import { operationsOf } from '../operation.js';
import { bool, Field, id, list, message, Nullable, oneOf, Optional, text, time } from '../schema/index.js';
import { MAX_PROSE } from './issues.js';

const { call } = operationsOf('collab', 'Chats');

const title = () => text({ min: 1, max: 200, trim: true, visible: true });

export class Chat {
  @Field(id()) id!: string;
  @Field(id()) workspace_id!: string;
  @Field(id()) agent_id!: string;
  @Field(text()) agent_name!: string;
  @Field(text()) agent_avatar_url!: string;
  @Field(text(), 'The start of the first message, unless you named it.') title!: string;
  @Field(bool()) pinned!: boolean;
  @Field(bool(), 'An archived chat is read-only.') archived!: boolean;
  @Field(bool(), 'An answer is on its way.') pending!: boolean;
  @Field(bool(), 'The chat and the agent are active, and you may run the agent.') can_send!: boolean;
  @Field(time()) created_at!: string;
  @Field(time()) updated_at!: string;
}

export const ANSWER_STATUSES = ['pending', 'completed', 'failed', 'cancelled'] as const;
export type AnswerStatus = (typeof ANSWER_STATUSES)[number];

/** Each of your messages is followed by its answer, which is empty while it is pending. */
const UNAPPLIED_REASONS = ['edited', 'unfit', 'unreadable'] as const;

export class UnappliedChange {
  @Nullable(text(), 'The field of the draft. Null when none of the reply could be applied.') field!: string | null;
  @Field(
    oneOf(UNAPPLIED_REASONS),
    '`edited`: you changed the field meanwhile. `unfit`: the field could not take all of it. `unreadable`: the reply was cut short, or its JSON was bad.',
  )
  reason!: (typeof UNAPPLIED_REASONS)[number];
  @Field(text(), 'What the Builder wrote. A list is given as JSON.') text!: string;
}

export class ChatMessage {
  @Field(id()) id!: string;
  @Field(id()) chat_id!: string;
  @Field(oneOf(['user', 'assistant'])) role!: 'user' | 'assistant';
  @Field(text(), 'For an answer that failed or was stopped, what had arrived.') content!: string;
  @Field(oneOf(ANSWER_STATUSES), 'Your own messages are always `completed`.') status!: AnswerStatus;
  @Field(id(), 'Follow this task to see the answer as it is written.') task_id!: string;
  @Nullable(text(), 'Why the answer failed.') error!: string | null;
  @Optional(list(message(UnappliedChange)), 'In an answer of the Agent Builder: what it proposed, and the draft did not take.')
  unapplied?: UnappliedChange[] | null;
  @Field(time()) created_at!: string;
  @Field(time()) updated_at!: string;
}

const RUN_ERRORS = ['agent_not_found', 'invocation_not_allowed', 'agent_archived', 'agent_unbound'] as const;

export class CreateChat extends InWorkspace {
  @Field(id()) agent_id!: string;
  @Optional(title()) title?: string;
  @IdempotencyKey() idempotency_key?: string;
}

export const createChat = call('createChat', {
  summary: 'Open a chat with an agent. Only you can read it',
  route: 'POST /workspaces/{workspace_id}/chats',
  who: 'member',
  creates: true,
  input: CreateChat,
  output: Chat,
  errors: [...RUN_ERRORS, 'chat_not_found'],
});

export class ListChats extends PagedInWorkspace {
  @Optional(id()) agent_id?: string;
  @Optional(bool(), 'List the archived ones instead.') archived?: boolean;
}

export const listChats = call('listChats', {
  summary: 'List your chats: the pinned ones first, and then the one you wrote in last',
  route: 'GET /workspaces/{workspace_id}/chats',
  who: 'member',
  input: ListChats,
  output: pageOf(Chat),
});

export class ChatRef extends InWorkspace {
  @Field(id()) chat_id!: string;
}

export const getChat = call('getChat', {
  summary: 'Get a chat of yours',
  route: 'GET /workspaces/{workspace_id}/chats/{chat_id}',
  who: 'member',
  input: ChatRef,
  output: Chat,
  errors: ['chat_not_found'],
});

export class UpdateChat extends ChatRef {
  @Optional(title()) title?: string;
  @Optional(bool()) pinned?: boolean;
  @Optional(bool()) archived?: boolean;
}

export const updateChat = call('updateChat', {
  summary: 'Rename, pin, archive or restore a chat',
  route: 'PATCH /workspaces/{workspace_id}/chats/{chat_id}',
  who: 'member',
  input: UpdateChat,
  output: Chat,
  errors: ['chat_not_found'],
});

export const deleteChat = call('deleteChat', {
  summary: "Delete a chat, cancel its tasks, and erase those tasks' prompts and transcripts",
  route: 'DELETE /workspaces/{workspace_id}/chats/{chat_id}',
  who: 'member',
  input: ChatRef,
  output: Chat,
  errors: ['chat_not_found'],
});

export const chatContent = () => text({ min: 1, max: MAX_PROSE });

export class SendChatMessage extends ChatRef {
  @Field(chatContent()) content!: string;
  @IdempotencyKey() idempotency_key?: string;
}

export const sendChatMessage = call('sendChatMessage', {
  summary: 'Send a message. Its task waits for the earlier ones of the chat',
  route: 'POST /workspaces/{workspace_id}/chats/{chat_id}/messages',
  who: 'member',
  creates: true,
  input: SendChatMessage,
  output: ChatMessage,
  errors: ['chat_not_found', 'chat_archived', 'already_created', ...RUN_ERRORS],
});

export class ListChatMessages extends PagedInWorkspace {
  @Field(id(), "A chat's id, or a draft's.") chat_id!: string;
  @Optional(id(), 'Only the exchange that this message is part of.') thread?: string;
}

export const listChatMessages = call('listChatMessages', {
  summary: "List a chat's messages, newest first. A run token reads the chat that it serves",
  route: 'GET /workspaces/{workspace_id}/chats/{chat_id}/messages',
  who: 'member',
  runToken: true,
  input: ListChatMessages,
  output: pageOf(ChatMessage),
  errors: ['chat_not_found'],
});

export class StoppedChat {
  @Field(list(text()), 'Your messages that the agent had not begun on, oldest first. They have left the chat.')
  restored!: string[];
}

export const stopChat = call('stopChat', {
  summary: 'Stop the pending answers of a chat or a draft, keeping what has arrived',
  route: 'POST /workspaces/{workspace_id}/chats/{chat_id}/stop',
  who: 'member',
  input: ChatRef,
  output: StoppedChat,
  errors: ['chat_not_found'],
});
