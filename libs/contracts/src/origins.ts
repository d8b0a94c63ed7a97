/** All that is particular to a kind of origin is in this file, so that the scheduler knows of none. */
import type { RunActor } from './actors.js';
import type { ListTasks, Task } from './api/tasks.js';
import { checkRetry, longFinished, preparePrompt } from './internal/collab.js';
import type { Command, Read } from './internal/declarations.js';
import type { PromptAnswer, PromptRequest } from './runs.js';

export type OriginKind = 'direct' | 'issue' | 'chat';

/** An origin is what a task was started from. */
export interface Origin {
  kind: OriginKind;
  /** Only a direct request has no id. */
  id: string | null;
  /** This names what asked for the task within its origin, such as a comment on an issue. */
  trigger_id?: string | null;
}

/** Names one origin, and so all the tasks that were started from it. */
export interface OriginRef {
  kind: OriginKind;
  id: string;
}

type ShownOrigin = Pick<Task, 'kind' | 'issue_id' | 'chat_session_id' | 'trigger_comment_id'>;

interface OriginRules {
  /** The API's `Task` shows these fields. Without them, the task looks like a one-off run. */
  show?: (origin: Origin) => Partial<ShownOrigin>;
  /** This field of `listTasks` chooses the tasks of one such origin. */
  filter?: keyof ListTasks & `${string}_id`;
  /** The scheduler asks this before a person retries a task. It refuses by failing. */
  checkRetry?: Read<{ first_task_id: string }, null>;
  /** This answers with the origins whose directories may go. Without it, a directory goes once it is old. */
  longFinished?: Read<{ ids: string[] }, string[]>;
}

export const ORIGIN_KINDS: Record<OriginKind, OriginRules> = {
  direct: {},
  issue: {
    show: ({ id, trigger_id }) => ({
      kind: trigger_id ? 'comment' : 'direct',
      issue_id: id,
      trigger_comment_id: trigger_id,
    }),
    filter: 'issue_id',
    checkRetry,
    longFinished,
  },
  chat: { show: ({ id }) => ({ kind: 'chat', chat_session_id: id }), checkRetry, longFinished },
};

export type PromptProvider = 'collab';

/** The scheduler asks a task's provider for its prompt at pick-up, and may ask more than once. */
export const PROMPT_PROVIDERS: Record<PromptProvider, Command<PromptRequest, PromptAnswer>> = {
  collab: preparePrompt,
};

export const shownOrigin = (origin: Origin): ShownOrigin => ({
  kind: 'direct',
  issue_id: null,
  ...ORIGIN_KINDS[origin.kind].show?.(origin),
});

/** Finds the origin that a request for a list of tasks is limited to, if there is one. */
export function originFilterOf(input: ListTasks): OriginRef | undefined {
  for (const [kind, { filter }] of Object.entries(ORIGIN_KINDS)) {
    const id = filter && input[filter];
    if (id) return { kind: kind as OriginKind, id };
  }
  return undefined;
}

/** Gives the fields by which a run's actor says where it works. */
export function placeOfRun(
  origin: Origin,
  firstTaskId: string,
): Pick<RunActor, 'origin' | 'turn_id' | 'issue_id' | 'chat_id'> {
  const { issue_id, chat_session_id: chat_id = null } = shownOrigin(origin);
  return { origin, turn_id: issue_id || chat_id ? firstTaskId : null, issue_id, chat_id };
}

/** Gives what the audit log says of a task's origin. It never names a chat. */
export function auditedOrigin(origin: Origin): { issue_id: string | null; in_chat: boolean } {
  const { issue_id, kind } = shownOrigin(origin);
  return { issue_id, in_chat: kind === 'chat' };
}
