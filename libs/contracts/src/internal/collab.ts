import type { PromptAnswer, PromptRequest } from '../runs.js';
import { declarationsOf } from './declarations.js';

const { read, command, handlers } = declarationsOf('collab');

/** Writes the prompt of an issue's turn. From then on, no comment is merged into that turn. */
export const preparePrompt = command<PromptRequest, PromptAnswer>('preparePrompt');
/** Fails if the turn's issue or chat is deleted, its chat archived, or its message taken back. */
export const checkRetry = read<{ first_task_id: string }, null>('checkRetry');
/** Those of these issues, chats and drafts whose directories may go: they were closed, submitted or deleted over a day ago. */
export const longFinished = read<{ ids: string[] }, string[]>('longFinished');
/** Takes a removed repository off the issues that name it. */
export const unlinkRepository = command<{ workspace_id: string; id: string }>('unlinkRepository');
export const closeDraft = command<{ workspace_id: string; user_id: string; draft_id: string }>('closeDraft');

export const collabHandlers = handlers({
  writeOutcomeBack: ['task.ended'],
  closeDraft: ['agent.created'],
  leaveSquads: ['member.removed'],
  forgetWorkspace: ['workspace.deleted'],
});
