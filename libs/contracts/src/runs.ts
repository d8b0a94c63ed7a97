/** What another service says to the scheduler about the runs that it starts. */
import type { Member, RunActor } from './actors.js';
import type { Audience, Readers } from './audiences.js';
import type { Runners } from './internal/access.js';
import type { AgentPlacement } from './internal/agent-config.js';
import type { Checkout } from './machine-link.js';
import type { Origin, OriginKind, OriginRef, PromptProvider } from './origins.js';
import type { FailureReason, TaskStatus } from './task-states.js';

export interface Prompt {
  text: string;
  /** The guide follows the agent's own instructions. It must stay the same in a conversation, or a warm process is retired. */
  guide?: string | null;
  /** Without a repository, an inline prompt keeps the one that its conversation last had. */
  repository?: Checkout | null;
}

export interface StartRun {
  /** The caller chooses the id, so that sending the command again starts nothing more. */
  task_id: string;
  origin: Origin;
  audience: Audience;
  /** The caller has judged this person's Access already. The scheduler judges it again at pick-up. */
  originator_id: string;
  /** The audit log names this actor as the cause. Without one, it names the system. */
  actor?: Member | RunActor;
  /** The placement names the agent and its workspace, as `placeAgent` gave them. */
  placement: AgentPlacement;
  /** This person owns the agent. */
  owner_id: string;
  /** A hidden agent, such as the Builder's, has no configuration or Access, and works for its owner alone. */
  hidden?: boolean;
  conversation_id: string;
  /** The priority is an index into `PRIORITIES`. */
  priority: number;
  /** Lists show the summary in place of the start of the prompt. */
  summary?: string | null;
  /** A provider writes the prompt at pick-up, so that it can hold all that was said while the task waited. */
  prompt: Prompt | { provider: PromptProvider };
}

export interface PromptRequest {
  origin: Origin;
  /** This is the `task_id` that `startRun` was given. Retries of that task name it too. */
  first_task_id: string;
  /** This is the bookmark of the conversation's last prompt that a tool worked through. */
  bookmark: number | null;
  /** The prompt may hold only what one of these people wrote or accepted. */
  runner_ids: Runners;
}

/** The bookmark marks how far the prompt goes. A task that is `withdrawn` is cancelled, with those words as its error. */
export type PromptAnswer = (Prompt & { bookmark?: number }) | { withdrawn: string };

export type ReadOutcomes = ({ origin: OriginRef } | { first_task_ids: string[] }) & {
  /** A task of this kind of origin gives all that it has said so far as its text, and not only its final answer. */
  all_text_for?: OriginKind;
};

export const MAX_OUTCOMES_OF_ORIGIN = 100;

export interface TaskOutcome {
  task_id: string;
  first_task_id: string;
  workspace_id: string;
  agent_id: string;
  conversation_id: string;
  originator_id: string;
  origin: Origin;
  status: TaskStatus;
  is_retried: boolean;
  has_begun: boolean;
  /** Some task of the same origin is unfinished. */
  origin_is_busy: boolean;
  /** The text is the agent's final answer, or empty. */
  text: string;
  error: string | null;
  failure_reason: FailureReason | null;
}

/** Each event of a task carries this beside its details, so the audit log and webhooks never see it. */
export interface TaskContext {
  origin: Origin;
  audience: Readers;
  first_task_id: string;
  agent_is_hidden: boolean;
}
