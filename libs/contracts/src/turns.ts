/**
 * What collab and the scheduler say to each other. A turn is one prompt and its answer in a conversation.
 * Its first task has its id, and retries of that task belong to it too.
 */
import type { Member, RunActor } from './actors.js';
import type { ChangeType } from './api/live.js';
import type { Task } from './api/tasks.js';
import type { Checkout } from './machine-link.js';
import type { AgentPlacement } from './internal/agent-config.js';
import type { FailureReason, TaskStatus } from './task-states.js';

export interface TurnRequest {
  id: string;
  /** Who asked. Access has been judged already, and is judged again at pick-up. */
  actor: Member | RunActor;
  placement: AgentPlacement;
  owner_id: string;
  /** The Agent Builder's agent, which has no configuration or Access of its own and works for its owner alone. */
  hidden?: boolean;
  conversation_id: string;
  kind: Task['kind'];
  priority: number;
  /** What lists show in place of the prompt. */
  summary: string;
  issue_id?: string;
  trigger_comment_id?: string;
  chat_id?: string;
  /** Only a chat sends its prompt here. An issue's is prepared at pick-up, so that it holds all that was said while it waited. */
  prompt?: string;
  guide?: string;
}

export interface PreparedPrompt {
  prompt: string;
  /** Follows the agent's own instructions. It stays the same from turn to turn, or a warm process would be retired. */
  guide: string;
  repository: Checkout | null;
  /** The bookmark marks how far the prompt goes. The last completed task's comes back with the next request for a prompt. */
  bookmark: number;
}

/** An outcome describes one task of a turn. */
export interface TurnOutcome {
  task_id: string;
  turn_id: string;
  workspace_id: string;
  agent_id: string;
  conversation_id: string;
  originator_id: string;
  issue_id: string | null;
  chat_id: string | null;
  status: TaskStatus;
  is_retried: boolean;
  has_begun: boolean;
  /** Whether any task of its issue is unfinished. */
  issue_is_busy: boolean;
  /** The final answer. For a chat's task that has none, the text so far. */
  text: string;
  error: string | null;
  failure_reason: FailureReason | null;
}

/** A change for the live stream. Without `readers`, every member may hear of it. */
export interface ChangeNote {
  type: ChangeType;
  id?: string | null;
  issue_id?: string | null;
  chat_id?: string | null;
  agent_id?: string | null;
  readers?: string[] | null;
  admins_too?: boolean;
}
