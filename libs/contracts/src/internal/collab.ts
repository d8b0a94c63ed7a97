import type { ChangeNote } from '../change-notes.js';
import type { PromptAnswer, PromptRequest } from '../runs.js';
import { declarationsOf } from './declarations.js';

const { read, command, handlers } = declarationsOf('collab');

/** Writes the prompt of an issue's turn. From then on, no comment is merged into that turn. */
export const preparePrompt = command<PromptRequest, PromptAnswer>('preparePrompt');
/** Fails if the turn's issue or chat is deleted, its chat archived, or its message taken back. */
export const checkRetry = read<{ first_task_id: string }, null>('checkRetry');
/** Those of these issues, chats and drafts whose directories may go: they were closed, submitted or deleted over a day ago. */
export const longFinished = read<{ ids: string[] }, string[]>('longFinished');
/** The URL as the workspace has it. Fails if the workspace has no such repository. */
export const findRepository = read<{ workspace_id: string; url: string }, string>('findRepository');
export const closeDraft = command<{ workspace_id: string; user_id: string; draft_id: string }>('closeDraft');
/** With `missed`, some changes went unnoted, and every live stream is reset. */
export const noteChanges = command<{ notes: (ChangeNote & { workspace_id: string })[]; missed: boolean }>(
  'noteChanges',
  { once: true },
);

export const collabHandlers = handlers({
  announce: 'audited',
  writeOutcomeBack: ['task.ended'],
  closeDraft: ['agent.created'],
  leaveSquads: ['member.removed'],
  forgetWorkspace: ['workspace.deleted'],
});
